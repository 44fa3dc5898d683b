// What the energy was spent on, where hardware counters were sampled.

const CAUSES = [
  ["idle", "idle power", "--other"],
  ["tensor", "tensor cores", "--c1"],
  ["arithmetic", "other arithmetic", "--c6"],
  ["on_chip_memory", "on-chip memory", "--c3"],
  ["dram", "DRAM", "--c0"],
  ["unknown", "unknown", "--line"],
];

function causesBar({ causes, joules: all }) {
  if (!causes || !(all > 0)) return null;
  const part = ([key, name, colour]) =>
    causes[key] > 0 &&
    html("span", {
      title: `${name}: ${quantity(causes[key], "J")} (modelled)`,
      style: `width: ${percent(causes[key] / all, 2)}; background: var(${colour})`,
    });
  return html("div", { class: "causes" }, CAUSES.map(part));
}

function causesColumns(rows) {
  if (!rows.some((row) => row.causes)) return [];
  const rate = (value) => (isKnown(value) ? quantity(value, "B/s") : "");
  const use = [
    numberColumn("DRAM", "dram_bytes_per_second", rate),
    numberColumn("Tensor use", "tensor_use", (part) => percent(part, 0)),
  ];
  const hasUse = rows.some((row) => isKnown(row.tensor_use));
  const aboveIdle = (row) => (row.causes ? 1 - row.causes.idle / row.joules : null);
  return [...(hasUse ? use : []), { title: "Causes (modelled)", value: aboveIdle, show: causesBar }];
}

function causesSection(result) {
  if (!result.causes) return null;
  const entry = ([key, name, colour]) =>
    html(
      "span",
      {},
      html("span", { class: "swatch", style: `background: var(${colour})` }),
      `${name} ${percent(result.causes[key] / result.joules, 0)}`,
    );
  const legend = html("p", { class: "legend" }, CAUSES.map(entry));
  const origin = note("The total is measured. Its parts are modelled from hardware counters.");
  return section("causes", "Causes (modelled)", null, causesBar(result), legend, origin);
}
