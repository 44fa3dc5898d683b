// The page of a run or a profile.

const MONEY = { maximumSignificantDigits: 4 };
const KERNEL_LETTERS = 80;
const nameOf = (row) => row.label ?? row.name ?? "";

function runCount(result) {
  return result.runs.length + result.omitted.runs;
}

function commandLine(result) {
  const quoted = (word) =>
    /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;
  const words = (result.command ?? []).map(quoted).join(" ");
  return result.omitted.command > 0 ? `${words} …` : words;
}

function perUnitText(row) {
  return `${quantity(row.joules_per_unit, "J")}${modelledMark(row)} per ${row.work_unit}`;
}

function runFigures(result) {
  const mark = modelledMark(result);
  const { idle, cpu, co2_grams: grams } = result;
  const pue = result.pue > 1 && `PUE ${result.pue}`;
  const cost = isKnown(result.cost) && result.cost.toLocaleString("en", MONEY) + mark;
  const intensity = isKnown(grams) && `${Number(result.co2_grams_per_kwh.toPrecision(4))} g/kWh`;
  const level = (name) => `${quantity(result[`${name}_watts`], "W")} ${name}`;
  return figures(
    energyFigure("GPU energy", result, result.method),
    result.board_joules > result.joules &&
      ["Whole board", quantity(result.board_joules, "J"), result.neighbours?.join(", ")],
    ["Time", quantity(result.seconds, "s"), result.replay && "without the replays"],
    ["Mean power", watts(result), joined(level("peak"), level("idle"))],
    isKnown(idle?.joules)
      ? energyFigure("With nothing running", idle, percent(idle.share))
      : ["Above idle", quantity(result.dynamic_joules, "J") + mark],
    cpu && energyFigure("CPU energy", cpu, "counted apart"),
    ["Operational CO₂", quantity(grams, "g") + mark, joined(intensity, pue, result.co2_source)],
    cost && ["Cost", cost, joined(`${result.price_per_kwh} per kWh`, pue)],
  );
}

// Pressing a name picks out its spans on the timeline.
function nameColumn(title, kind, timeline) {
  const choose = (row) => (event) => {
    const wasChosen = event.target.ariaPressed === "true";
    document.querySelectorAll("button.name").forEach((each) => (each.ariaPressed = "false"));
    event.target.ariaPressed = String(!wasChosen);
    timeline.highlight(kind, wasChosen ? null : nameOf(row));
  };
  return textColumn(title, nameOf, (row) => {
    const attributes = { class: "name", title: row.full_name ?? nameOf(row) };
    const name = kind === "kernels" ? fitted(nameOf(row), KERNEL_LETTERS) : nameOf(row);
    if (!timeline) return html("span", attributes, name);
    const isChosen = timeline.chosen?.kind === kind && timeline.chosen.name === nameOf(row);
    return [
      html("span", { class: "swatch", style: `background: var(${colourOf(kind, nameOf(row))})` }),
      html("button", { ...attributes, "aria-pressed": isChosen, click: choose(row) }, name),
    ];
  });
}

function deviceColumn(result, rows) {
  return result.devices.length > 1 && rows.every(shortId) && textColumn("Device", shortId);
}

function extrapolatedColumns() {
  const amount = (value) => (isKnown(value) ? quantity(value, "J") : "");
  return [
    numberColumn("Calls, extrapolated", "extrapolated_calls", whole),
    numberColumn("Energy, extrapolated", "extrapolated_joules", amount),
    numberColumn("±, extrapolated", "extrapolated_joules_error", amount),
  ];
}

function energyTable(result, key, title, before, after, ...notes) {
  const rows = result[key] ?? [];
  if (!rows.length) return null;
  const device = deviceColumn(result, rows);
  const [name, ...counts] = before;
  const extrapolated = rows.some((row) => row.extrapolated_calls > 0) ? extrapolatedColumns() : [];
  const figures = [...counts, ...energyColumns(rows), ...extrapolated, ...after];
  const columns = [name, device, ...figures, ...causesColumns(rows), methodColumn];
  const table = { id: key, title, rows, columns: columns.filter(Boolean), sortedBy: "Energy" };
  return tableSection(table, notes, omittedNote(result, key));
}

function balanceNote({ work, replay, closure, sampling_joules }) {
  if (!isKnown(work?.joules)) return null;
  return note(
    `All the work: ${joulesWithError(work)}. `,
    isKnown(closure) &&
      `The parts came to ${percent(closure)} of the measured energy before scaling. `,
    sampling_joules > 0 &&
      `Sampling the counters took ${quantity(sampling_joules, "J")}, which no figure includes. `,
    replay && `Replays measured ${percent(replay.replayed_share, 0)} of the work's time; `,
    replay && `their own ${joules(replay)} are on the timeline, but in no figure.`,
    replay?.remembered_share > 0 &&
      ` For ${percent(replay.remembered_share, 0)} of it, the loops are those of earlier runs.`,
  );
}

function jobTables(result) {
  const node = textColumn("Node", (row) => row.host ?? "");
  const imbalance = (found) =>
    found && note(`The highest used ${percent(found.above_mean)} more than the mean.`);
  const { nodes, gpus } = result.imbalance;
  const gpuCount = numberColumn("GPUs", "gpu_count", whole);
  return [
    energyTable(result, "nodes", "Nodes", [node, gpuCount], [], imbalance(nodes)),
    energyTable(result, "devices", "GPUs", [node, nameColumn("GPU")], [], imbalance(gpus)),
  ];
}

function runTables(result, timeline) {
  const calls = numberColumn("Calls", "calls", whole);
  const share = numberColumn("Share", "share", (part) => percent(part));
  const grid = result.grouping === "launch" && textColumn("Grid", (row) => row.grid?.join(" × "));
  const occupancy = numberColumn("Occupancy", "occupancy", (part) => percent(part, 0));
  const kernel = [nameColumn("Kernel", "kernels", timeline), grid, calls];
  const count = numberColumn("Count", "count", whole);
  const inKernels = numberColumn("In kernels", "kernel_joules", (value) => quantity(value, "J"));
  const range = [nameColumn("Range"), count, calls];
  const region = [nameColumn("Region", "regions", timeline), count];
  const perUnit =
    result.regions?.some((row) => row.work_unit) &&
    numberColumn("Per unit", "joules_per_unit", (_, row) => row.work_unit && perUnitText(row));
  const nesting = note("Regions may nest, so they need not add up to the total.");
  return [
    nameTables(result),
    energyTable(result, "kernels", "Kernels", kernel, [share, occupancy], balanceNote(result)),
    energyTable(result, "ranges", "Ranges", range, [inKernels, share]),
    energyTable(result, "regions", "Regions", region, [perUnit], nesting),
    result.nodes
      ? jobTables(result)
      : result.devices.length > 1 &&
        energyTable(result, "devices", "GPUs", [nameColumn("GPU")], []),
    energyTable(result, "unused_devices", "Unused GPUs, apart", [nameColumn("GPU")], []),
  ];
}

function runsTable(result) {
  if (!(result.runs?.length > 1)) return null;
  const { method } = result;
  const rows = result.runs.map((run, i) => ({ ...run, name: `run ${i + 1}`, method }));
  const columns = [textColumn("Run", nameOf), ...energyColumns(rows), methodColumn];
  const spread = note(
    `The other figures are the mean of ${runCount(result)} runs, with one run's measuring error. `,
    `The mean is known to ± ${quantity(result.joules_mean_error, "J")}, `,
    `and the runs' standard deviation is ${quantity(result.joules_deviation, "J")}.`,
  );
  const table = { id: "runs", title: "Runs", rows, columns, sortedBy: "Run", rises: true };
  return tableSection(table, spread, omittedNote(result, "runs"));
}

function describeTotal(result, kind, name, device) {
  const isIt = (row) => nameOf(row) === name && row.unique_id === device.unique_id;
  const rows = kind === "kernels" || kind === "regions" ? (result[kind] ?? []).filter(isIt) : [];
  if (rows.length !== 1) return null;
  const [row] = rows;
  return `All ${whole(row.calls ?? row.count)}: ${joulesWithError(row)}, ${watts(row)}`;
}

function runPage(result) {
  // The tables come with their largest rows first, and those get the distinct colours.
  for (const kind of ["kernels", "regions"]) {
    result[kind]?.forEach((row) => colourOf(kind, nameOf(row)));
  }
  const data = result.timeline;
  // A profile knows the idle power beside its work, which the figures give too.
  for (const device of data?.devices ?? []) {
    const row = result.devices.find((each) => each.unique_id === device.unique_id);
    device.idle_watts = row?.idle_watts ?? device.idle_watts;
  }
  const describe = (...span) => describeTotal(result, ...span);
  const timeline = data?.devices.length > 0 && new Timeline(data, describe);
  const gpus = [...new Set(result.devices.map((device) => device.name))].join(", ");
  const job = result.job && `job ${result.job}`;
  const exit = isKnown(result.exit_code) && `exit status ${result.exit_code}`;
  const runs = result.runs?.length > 1 && `mean of ${runCount(result)} runs`;
  return [
    heading(commandLine(result), runs, gpus, result.host, job, result.started, exit),
    stepFigures(result) ?? runFigures(result),
    warnings(result),
    flameSection(result),
    linesSection(result),
    findingsSection(result),
    timeline && timelineSection(timeline, data, result.steady_step),
    result.steady_step && [html("h2", { class: "part" }, "The whole run"), runFigures(result)],
    runsTable(result),
    causesSection(result),
    runTables(result, timeline),
    occupancySection(result.kernels ?? []),
    errorNote(result),
  ];
}
