// The steady step, and the tables that name a profile's work.

const HOTTEST_LINES = 6;

// One that was traced, so that work can have a part of it.
const hasStep = (result) => isKnown(result.steady_step?.kernel_joules);

function stepFigures(result) {
  const { steady_step: step, startup } = result;
  if (!step) return null;
  const ofRun = (stage) => `${percent(stage.share, 0)} of the run`;
  const counts = `${whole(step.count)} of ${whole(step.repeats)}`;
  const launches = isKnown(step.calls) && `${whole(step.calls)} launches`;
  const row = figures(
    energyFigure("Energy per step", step),
    ["Time per step", quantity(step.seconds, "s"), launches],
    ["Power in a step", watts(step), `${quantity(step.idle_watts, "W")} idle`],
    ["Steady steps", counts, ofRun(step)],
    startup?.seconds > 0 && energyFigure("Start-up", startup, ofRun(startup)),
  );
  return fill(row, { id: "step" }, []);
}

function stepColumn(result) {
  const show = (joules) => (isKnown(joules) ? percent(joules / result.steady_step.joules) : "");
  return hasStep(result) && numberColumn("Of step", "step_joules", show);
}

function linesSection(result) {
  const isStep = hasStep(result) && result.lines?.some((row) => isKnown(row.step_joules));
  const inScope = (row) => {
    const part = isStep ? row.step_joules / row.joules : 1;
    return { ...row, joules: part * row.joules, joules_error: part * (row.joules_error ?? NaN) };
  };
  const rows = (result.lines ?? []).map(inScope).filter((row) => row.file && row.joules > 0);
  if (!rows.length) return null;
  const total = isStep ? result.steady_step.joules : result.joules;
  const place = (row) => html("span", { class: "name", title: row.location }, row.name);
  const source = (row) => html("code", {}, row.source);
  const [, ...energy] = energyColumns(rows).slice(0, -1);
  const columns = [
    textColumn("Line", (row) => `${row.name} ${row.source ?? ""}`, place),
    rows.some((row) => row.source) && textColumn("Source", (row) => row.source, source),
    deviceColumn(result, rows),
    ...energy,
    numberColumn(isStep ? "Of step" : "Share", "joules", (joules) => percent(joules / total)),
    backwardColumn(rows),
  ].filter(Boolean);
  const title = isStep ? "Hottest lines of a step" : "Hottest lines";
  const table = { id: "lines", title, rows, columns, sortedBy: "Energy", first: HOTTEST_LINES };
  return tableSection(table, omittedNote(result, "lines"));
}

function backwardColumn(rows) {
  const column = numberColumn("Backward", "backward_share", (part) => percent(part, 0));
  return rows.some((row) => row.backward_share > 0) && column;
}

function nameTables(result) {
  const calls = numberColumn("Calls", "calls", whole);
  const shares = [numberColumn("Share", "share", (part) => percent(part)), stepColumn(result)];
  const table = (key, name, ...after) =>
    energyTable(result, key, `${name.title}s`, [name, calls], [...shares, ...after]);
  const modules = (key, title) => table(key, nameColumn(title), backwardColumn(result[key] ?? []));
  const layers = result.layers?.length !== result.modules?.length && modules("layers", "Layer");
  const operator = textColumn(
    "Operator",
    (row) => `${row.name} ${row.inputs ?? ""}`,
    (row) => html("span", { class: "name" }, row.name, note(row.inputs)),
  );
  return [
    table("phases", nameColumn("Phase")),
    modules("modules", "Module"),
    layers && html("details", {}, html("summary", {}, "Each repeated layer apart"), layers),
    table("operators", operator),
  ];
}
