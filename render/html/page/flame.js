// The flame graph, with its root at the top. flame.h describes its frames.

const FRAME_HEIGHT = 22;
// Of the width in view.
const NARROWEST_FRAME = 0.001;

// Children are in falling order. A frame has its part of the run's relative error.
function flameTree(frames, result, isStep) {
  const energy = isStep ? result.steady_step : result;
  const frame = (kind, name, joules, error) => ({ kind, name, joules, error, children: [] });
  const root = frame("root", isStep ? "One step" : "Whole run", energy.joules, energy.joules_error);
  const open = [root];
  for (const [depth, kind, name, joules, error, stepJoules] of frames) {
    const shown = isStep ? stepJoules : joules;
    const added = frame(kind, name, shown, isKnown(error) ? (error * shown) / joules : null);
    Object.assign(added, { parent: open[depth] });
    if (shown > 0) open[depth].children.push(added);
    open[depth + 1] = added;
  }
  const sort = (each) => each.children.sort((a, b) => b.joules - a.joules).forEach(sort);
  sort(root);
  const idle = isStep ? energy.joules - energy.kernel_joules : result.idle?.joules;
  const idleError = isStep ? null : result.idle?.joules_error;
  if (idle > 0) root.children.push({ ...frame("other", "[idle]", idle, idleError), parent: root });
  return root;
}

class Flame {
  constructor(result) {
    this.result = result;
    this.graph = html("div", { class: "flame", pointerleave: () => showTip(null) });
    this.found = html("span", { class: "note", id: "found", "aria-live": "polite" });
    const input = () => this.draw();
    this.search = html("input", { placeholder: "Search", "aria-label": "Search", input });
    const choice = (label, options) =>
      html(
        "select",
        { "aria-label": label, change: () => this.plant(), hidden: options.length > 1 ? null : "" },
        options.map(([value, text]) => html("option", { value }, text)),
      );
    const scopes = [hasStep(result) && ["step", "One step"], ["run", "Whole run"]];
    this.scope = choice("Time", scopes.filter(Boolean));
    this.view = choice("Grouping", result.flames.map(({ by }) => [by, `By ${by}`]));
    this.plant();
    const fit = () => this.width !== this.graph.clientWidth && this.draw();
    new ResizeObserver(fit).observe(this.graph);
  }

  plant() {
    const { frames } = this.result.flames[this.view.selectedIndex];
    this.root = flameTree(frames, this.result, this.scope.value === "step");
    this.zoom(this.root);
  }

  zoom(frame) {
    const hadFocus = this.graph.contains(document.activeElement);
    this.top = frame;
    this.draw();
    if (hadFocus) this.graph.querySelector("[aria-current]").focus({ preventScroll: true });
  }

  // A module is found by its whole path too, as the tables give it.
  matches(frame) {
    const wanted = this.search.value.trim().toLowerCase();
    if (!wanted || !frame.parent) return false;
    if (frame.name.toLowerCase().includes(wanted)) return true;
    return frame.kind === "module" && this.pathOf(frame).toLowerCase().endsWith(wanted);
  }

  pathOf({ kind, name, parent }) {
    return kind === "module" && parent.kind === kind ? `${this.pathOf(parent)}.${name}` : name;
  }

  // A match within another counts once.
  foundJoules(frame) {
    if (this.matches(frame)) return frame.joules;
    return frame.children.reduce((sum, child) => sum + this.foundJoules(child), 0);
  }

  amount(joules, error) {
    const text = quantity(joules, "J") + modelledMark(this.result);
    const share = percent(joules / this.root.joules);
    return isKnown(error) ? `${text} ${plusMinus(error, "J")}, ${share}` : `${text}, ${share}`;
  }

  button(frame, depth, left, width) {
    const text = `${this.pathOf(frame)}\n${this.amount(frame.joules, frame.error)}`;
    const letters = Math.floor((width * this.width - 8) / LETTER_WIDTH);
    const share = ` (${percent(frame.joules / this.root.joules, 0)})`;
    const hasRoom = frame.parent && frame.name.length + share.length <= letters;
    const attributes = {
      class: `frame ${frame.kind}${this.matches(frame) ? " match" : ""}`,
      style: `left: ${100 * left}%; width: ${100 * width}%; top: ${depth * FRAME_HEIGHT}px`,
      "aria-label": text,
      "aria-current": frame === this.top ? "true" : null,
      click: () => this.zoom(frame),
      keydown: (event) => event.key === "Escape" && this.zoom(this.root),
      pointermove: (event) => showTip(text, event.clientX, event.clientY),
    };
    return html("button", attributes, fitted(frame.name, letters), hasRoom && share);
  }

  draw() {
    this.width = this.graph.clientWidth;
    const above = [];
    for (let frame = this.top.parent; frame; frame = frame.parent) above.unshift(frame);
    const buttons = above.map((frame, depth) => this.button(frame, depth, 0, 1));
    let rows = 0;
    const place = (frame, depth, left) => {
      const width = frame.joules / this.top.joules;
      if (width < NARROWEST_FRAME) return;
      buttons.push(this.button(frame, depth, left, Math.min(width, 1 - left)));
      rows = Math.max(rows, depth + 1);
      for (const child of frame.children) {
        place(child, depth + 1, left);
        left += child.joules / this.top.joules;
      }
    };
    place(this.top, above.length, 0);
    this.graph.replaceChildren(...buttons);
    this.graph.style.height = `${rows * FRAME_HEIGHT}px`;
    const isSearching = this.search.value.trim() !== "";
    this.graph.classList.toggle("searching", isSearching);
    const found = this.foundJoules(this.root);
    this.found.textContent = isSearching ? `Found: ${this.amount(found)}` : "";
  }
}

function flameSection(result) {
  if (!result.flames?.length || !(result.joules > 0)) return null;
  const { found, search, scope, view, graph } = new Flame(result);
  const help = note("Width is energy. Click a frame to zoom in, and one above it to zoom out.");
  return section("flame", "Where the joules go", [found, search, scope, view], graph, help);
}
