// The power curves and their lanes, on one canvas with one axis of time.

const GUTTER = 56;
const SHORTEST_VIEW_SECONDS = 1e-5;

class Timeline {
  // `describe(kind, name, device)` gives a line about all the spans of that name, or nothing.
  constructor(data, describe) {
    Object.assign(this, layOutTracks(data), { seconds: data.seconds, describe });
    this.range = html("span", { class: "note", id: "range", "aria-live": "polite" });
    this.canvas = html("canvas", {
      tabindex: 0,
      role: "img",
      "aria-label": "Power over time. Plus and minus zoom, the arrows move, 0 shows everything.",
      style: `height: ${this.bottom + 24}px`,
      keydown: (event) => this.press(event),
      wheel: (event) => this.turnWheel(event),
      pointerdown: (event) => this.startDrag(event),
      pointermove: (event) => this.movePointer(event),
      pointerup: () => this.endDrag(true),
      pointercancel: () => this.endDrag(false),
      pointerleave: () => showTip(null),
      dblclick: () => this.show(0, this.seconds),
    });
    this.pen = this.canvas.getContext("2d");
    this.show(0, this.seconds);
    new ResizeObserver(() => this.draw()).observe(this.canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.draw());
  }

  get width() { return this.canvas.clientWidth - GUTTER; }
  get length() { return this.end - this.start; }
  xOf(time) { return GUTTER + ((time - this.start) / this.length) * this.width; }
  timeAt(x) { return this.start + clamp((x - GUTTER) / this.width, 0, 1) * this.length; }

  // With the decimals that the view can tell apart.
  timeText(time) {
    return `${time.toFixed(clamp(Math.ceil(2 - Math.log10(this.length)), 0, 9))} s`;
  }

  show(start, length) {
    const shown = Math.min(Math.max(length, SHORTEST_VIEW_SECONDS), this.seconds);
    this.start = clamp(start, 0, this.seconds - shown);
    this.end = this.start + shown;
    this.range.textContent = `${this.timeText(this.start)} to ${this.timeText(this.end)}`;
    this.draw();
  }

  zoom(factor, around = (this.start + this.end) / 2) {
    const length = Math.max(this.length * factor, SHORTEST_VIEW_SECONDS);
    this.show(around - ((around - this.start) * length) / this.length, length);
  }

  move(part) { this.show(this.start + part * this.length, this.length); }

  // Fades every span but those of this kind and name; without a name, none.
  highlight(kind, name) {
    this.chosen = name == null ? null : { kind, name };
    this.draw();
  }

  press(event) {
    const action = {
      "+": () => this.zoom(0.5),
      "=": () => this.zoom(0.5),
      "-": () => this.zoom(2),
      ArrowLeft: () => this.move(-0.2),
      ArrowRight: () => this.move(0.2),
      0: () => this.show(0, this.seconds),
    }[event.key];
    if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }

  // The wheel scrolls the page until the timeline has the focus. A pinch comes with Ctrl.
  turnWheel(event) {
    const isSideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!isSideways && !event.ctrlKey && document.activeElement !== this.canvas) return;
    event.preventDefault();
    if (isSideways) this.move(event.deltaX / this.width);
    else this.zoom(2 ** clamp(event.deltaY / 200, -1, 1), this.timeAt(event.offsetX));
  }

  startDrag(event) {
    if (event.button !== 0) return;
    this.canvas.setPointerCapture(event.pointerId);
    const moves = event.shiftKey || event.pointerType === "touch";
    this.drag = { from: event.offsetX, to: event.offsetX, moves };
    this.movePointer(event);
  }

  movePointer(event) {
    showTip(this.tipAt(event.offsetX, event.offsetY), event.clientX, event.clientY);
    if (!this.drag) return;
    const shift = this.drag.to - event.offsetX;
    this.drag.to = event.offsetX;
    if (this.drag.moves) this.move(shift / this.width);
    else this.draw();
  }

  endDrag(isDone) {
    const { from, to, moves } = this.drag ?? {};
    this.drag = null;
    const [start, end] = [this.timeAt(Math.min(from, to)), this.timeAt(Math.max(from, to))];
    if (isDone && !moves && Math.abs(to - from) > 4) this.show(start, end - start);
    else this.draw();
  }

  tipAt(x, y) {
    const track = this.tracks.find(({ top, height }) => y >= top && y < top + height);
    if (!track || x < GUTTER) return null;
    const [time, reach] = [this.timeAt(x), (2 * this.length) / this.width];
    if (track.points) return this.powerTip(track.points, time, reach);
    const row = Math.floor((y - track.top) / ROW_HEIGHT);
    const within = (margin) => (span) =>
      span.row === row && span.start - margin <= time && time <= span.end + margin;
    const span = track.spans.find(within(0)) ?? track.spans.find(within(reach));
    if (!span) return null;
    const title = span.count > 1 ? `${whole(span.count)} ${track.kind}, above all ` : "";
    const times = `${quantity(span.end - span.start, "s")}, from ${this.timeText(span.start)}`;
    const total = this.describe(track.kind, span.name, track.device) ?? "";
    return `${title}${span.name}\n${times}\n${total}`.trim();
  }

  // The highest point under the pointer, or else the nearest.
  powerTip(points, time, reach) {
    const distance = (point) => Math.max(Math.abs(point.time - time), reach);
    const better = (a, b) => ((distance(a) - distance(b) || b.watts - a.watts) <= 0 ? a : b);
    const point = points.length > 0 && points.reduce(better);
    return point && `${quantity(point.watts, "W", 4)} at ${this.timeText(point.time)}`;
  }

  colour(name) {
    this.palette[name] ??= getComputedStyle(this.canvas).getPropertyValue(name);
    return this.palette[name];
  }

  write(text, x, y, align = "left", colour = "--faint") {
    Object.assign(this.pen, { textAlign: align, fillStyle: this.colour(colour) });
    this.pen.fillText(harmless(text), x, y);
  }

  box(x, y, width, height, colour, opacity = 1) {
    Object.assign(this.pen, { fillStyle: this.colour(colour), globalAlpha: opacity });
    this.pen.fillRect(x, y, width, height);
    this.pen.globalAlpha = 1;
  }

  clipped(x, y, width, height, draw) {
    this.pen.save();
    this.pen.beginPath();
    this.pen.rect(x, y, width, height);
    this.pen.clip();
    draw();
    this.pen.restore();
  }

  draw() {
    const { canvas, pen, drag } = this;
    if (this.width <= 0) return;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = `11.5px ${getComputedStyle(canvas).fontFamily}`;
    pen.textBaseline = "middle";
    this.palette = {};
    for (const time of ticks(this.start, this.end, this.width / 90)) {
      const x = Math.round(this.xOf(time));
      for (const { top, height } of this.tracks) this.box(x, top, 1, height, "--line");
      const align = x > canvas.clientWidth - 30 ? "right" : "center";
      this.write(`${time} s`, x, this.bottom + 14, align);
    }
    for (const track of this.tracks) {
      if (track.points) this.drawPower(track);
      else this.drawLane(track);
    }
    if (drag && !drag.moves) {
      this.box(drag.from, 0, drag.to - drag.from, this.bottom, "--accent", 0.2);
    }
  }

  drawPower({ device, points, peak, reach, top, height }) {
    const title = points.length ? `highest ${quantity(peak, "W")}` : "no power was recorded";
    this.write(joined(device.name, shortId(device), title), GUTTER, top - 12, "left", "--ink");
    if (!points.length) return;
    const nearsLimit = device.limit_watts > 0 && device.limit_watts < 1.5 * reach;
    const most = 1.08 * Math.max(reach, nearsLimit ? device.limit_watts : 0) || 1;
    const yOf = (value) => top + height * (1 - value / most);
    for (const value of ticks(0, most, height / 32)) {
      this.box(GUTTER, Math.round(yOf(value)), this.width, 1, "--line");
      this.write(`${value} W`, GUTTER - 6, yOf(value), "right");
    }
    this.clipped(GUTTER, top, this.width, height, () => this.drawCurve(points, yOf));
    const levels = { idle: device.idle_watts, limit: nearsLimit ? device.limit_watts : null };
    for (const [name, value] of Object.entries(levels)) {
      if (!isKnown(value) || value > most) continue;
      const [y, right] = [Math.round(yOf(value)), GUTTER + this.width];
      for (let x = GUTTER; x < right; x += 8) this.box(x, y, 4, 1, "--faint");
      const beside = y + (name === "idle" ? 9 : -7);
      this.write(`${name} ${quantity(value, "W")}`, right - 4, beside, "right");
    }
  }

  drawCurve(points, yOf) {
    const [line, area] = [new Path2D(), new Path2D()];
    let last = null;
    const lift = () => last && area.lineTo(last.x, yOf(0));
    for (const { x, watts: value, follows } of this.outline(points)) {
      const y = yOf(value);
      if (!follows || !last) {
        lift();
        line.moveTo(x - 0.5, y);
        area.moveTo(x, yOf(0));
      }
      line.lineTo(x, y);
      area.lineTo(x, y);
      last = { x };
    }
    lift();
    const colour = this.colour("--accent");
    Object.assign(this.pen, { fillStyle: colour, strokeStyle: colour, globalAlpha: 0.16 });
    this.pen.fill(area);
    Object.assign(this.pen, { globalAlpha: 1, lineWidth: 1.5, lineJoin: "round" });
    this.pen.stroke(line);
  }

  // The points in view, and of those on one pixel only the ones that set a record.
  outline(points) {
    const kept = [];
    let column = null;
    points.forEach((point, i) => {
      const [before, after] = [points[i - 1] ?? point, points[i + 1] ?? point];
      if (after.time < this.start || before.time > this.end) return;
      const x = this.xOf(point.time);
      const pixel = Math.floor(x);
      if (column?.x !== pixel) column = { x: pixel, low: Infinity, high: -Infinity };
      const isInside = point.watts >= column.low && point.watts <= column.high;
      const isLast = Math.floor(this.xOf(after.time)) !== column.x;
      if (!isInside || isLast || !point.follows) kept.push({ ...point, x });
      column.low = Math.min(column.low, point.watts);
      column.high = Math.max(column.high, point.watts);
    });
    return kept;
  }

  drawLane({ kind, spans, top }) {
    this.write(kind, GUTTER - 6, top + ROW_HEIGHT / 2, "right");
    for (const span of spans) {
      if (span.end < this.start || span.start > this.end) continue;
      const x = Math.max(this.xOf(span.start), GUTTER);
      const width = Math.min(this.xOf(span.end), GUTTER + this.width) - x;
      const height = Math.max(((ROW_HEIGHT - 2) * span.filled) / 100, 3);
      const y = top + (span.row + 1) * ROW_HEIGHT - 1 - height;
      const isFaded = this.chosen && (this.chosen.kind !== kind || this.chosen.name !== span.name);
      const drawnWidth = width > 4 ? width - 1 : Math.max(width, 0.75);
      this.box(x, y, drawnWidth, height, span.colour, isFaded ? 0.12 : 1);
      if (width < 24 || span.count > 1 || isFaded) continue;
      if (width < 100 && this.pen.measureText(span.name).width > width - 6) continue;
      const name = width < 100 ? span.name : fitted(span.name, Math.floor(width / LETTER_WIDTH));
      const label = () => this.write(name, x + 4, y + height / 2, "left", "--on-colour");
      this.clipped(x, y, width - 4, height, label);
    }
  }
}

// A few steady steps, or as many as it takes for merged launches to look fine.
function stepView({ step_start: start, devices }, step) {
  const slice = largest(devices.flatMap(({ lanes }) => lanes.map((lane) => lane.slice_seconds)));
  return step && isKnown(start) && [start, Math.max(3 * step.seconds, 200 * slice)];
}

function timelineSection(timeline, data, step) {
  const steps = stepView(data, step);
  if (steps) timeline.show(...steps);
  const button = (text, label, click) => html("button", { "aria-label": label, click }, text);
  const controls = [
    timeline.range,
    button("+", "Zoom in", () => timeline.zoom(0.5)),
    button("−", "Zoom out", () => timeline.zoom(2)),
    steps && button("Steps", "Show steady steps", () => timeline.show(...steps)),
    button("All", "Show all", () => timeline.show(0, timeline.seconds)),
  ];
  const help = "Drag to zoom, Shift-drag to move; or + − ← → 0. The sensor lags the work.";
  return section("timeline", "Power", controls, timeline.canvas, note(help, thinningNotes(data)));
}
