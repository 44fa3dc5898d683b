// Plots with two axes, and the occupancy curves.

// An axis has `low`, `high`, `title`, `label(value)`, and may be `logarithmic`.
function scaleOf({ low, high, logarithmic }, from, to) {
  const place = logarithmic ? Math.log : (value) => value;
  const factor = (to - from) / (place(high) - place(low));
  return (value) => from + factor * (place(clamp(value, low, high)) - place(low));
}

function ticksOf({ low, high, logarithmic }, count) {
  if (!logarithmic) return ticks(low, high, count);
  const factors = 3 * Math.log10(high / low) > count + 2 ? [1] : [1, 2, 5];
  const values = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) {
    values.push(...factors.map((factor) => factor * 10 ** power));
  }
  return values.filter((value) => value >= low && value <= high);
}

// `marks(x, y)` gives the contents, from the two scales. It is drawn again when its width changes.
function plot(across, up, height, marks) {
  const holder = html("div", { class: "plot", style: `height: ${height}px` });
  const draw = () => {
    const width = holder.clientWidth;
    const [left, right, top, bottom] = [60, width - 16, 24, height - 38];
    const [x, y] = [scaleOf(across, left, right), scaleOf(up, bottom, top)];
    const text = (content, at, anchor) => svg("text", { ...at, "text-anchor": anchor }, content);
    const grid = (d) => svg("path", { class: "grid", d });
    const picture = svg(
      "svg",
      { width, height, role: "img", "aria-label": `${up.title} against ${across.title}` },
      ticksOf(across, (right - left) / 60).map((value) => [
        grid(`M${x(value)} ${top}V${bottom}`),
        text(across.label(value), { x: x(value), y: bottom + 16 }, "middle"),
      ]),
      ticksOf(up, (bottom - top) / 22 / (height > 300 ? 2 : 1)).map((value) => [
        grid(`M${left} ${y(value)}H${right}`),
        text(up.label(value), { x: left - 6, y: y(value) + 4 }, "end"),
      ]),
      text(across.title, { x: (left + right) / 2, y: height - 4 }, "middle"),
      text(up.title, { x: left, y: 12 }, "start"),
      marks(x, y),
    );
    holder.replaceChildren(picture);
  };
  new ResizeObserver(draw).observe(holder);
  return holder;
}

const CURVE_TITLES = {
  block: "Threads per block",
  registers: "Registers per thread",
  shared_bytes: "Shared memory per block, KiB",
};

function occupancyPlot(kernel, key) {
  const unit = key === "shared_bytes" ? 1024 : 1;
  const own = [kernel[key]].flat().reduce((product, size) => product * size) / unit;
  const points = kernel.curves[key]
    .filter((point) => isKnown(point.occupancy))
    .map(({ value, occupancy }) => [value / unit, occupancy])
    .concat([[own, kernel.occupancy]])
    .sort((a, b) => a[0] - b[0]);
  const across = { low: 0, high: points.at(-1)[0] || 1, title: CURVE_TITLES[key], label: String };
  const up = { low: 0, high: 1, title: "Occupancy", label: (part) => percent(part, 0) };
  return plot(across, up, 190, (x, y) => [
    svg("path", { class: "curve", d: `M${points.map(([a, b]) => `${x(a)} ${y(b)}`).join("L")}` }),
    svg("circle", { class: "dot chosen", cx: x(own), cy: y(kernel.occupancy), r: 5 }),
  ]);
}

function occupancyFacts(kernel) {
  return joined(
    `${percent(kernel.occupancy, 0)}, limited by ${limitersOf(kernel) || "nothing"}`,
    `${[kernel.block].flat().join(" × ")} threads`,
    `${kernel.registers} registers`,
    `${whole(kernel.shared_bytes)} bytes of shared memory`,
    kernel.variants > 1 && `of its ${kernel.variants} launch shapes, the one with most time`,
    ...(kernel.advice ?? []).map((advice) => advice.message),
  );
}

const limitersOf = (kernel) => kernel.limiters.join(", ").replaceAll("_", " ");

function occupancySection(allKernels) {
  const kernels = allKernels.filter((kernel) => kernel.curves);
  if (!kernels.length) return null;
  const option = (kernel) => html("option", {}, (kernel.name ?? kernel.kernel ?? "").slice(0, 70));
  const choice = html("select", { "aria-label": "Kernel", change: update }, kernels.map(option));
  const [plots, facts] = [html("div", { class: "plots" }), html("p", {})];
  function update() {
    const kernel = kernels[choice.selectedIndex];
    plots.replaceChildren(...Object.keys(CURVE_TITLES).map((key) => occupancyPlot(kernel, key)));
    facts.textContent = harmless(occupancyFacts(kernel));
  }
  update();
  const source = note("Calculated from the GPU's limits, not measured. The dot is the kernel.");
  return section("occupancy", "Occupancy", choice.textContent && choice, facts, plots, source);
}

function occupancyPage(result) {
  const kernels = result.kernels ?? [result];
  return [
    heading(`occupancy on ${kernels[0]?.architecture ?? "no GPU"}`),
    warnings(result),
    occupancySection(kernels),
    omittedNote(result, "kernels"),
  ];
}
