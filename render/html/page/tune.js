// The page of a search: energy against time, with the Pareto front.

const settingsOf = (entry) =>
  Object.entries(entry.parameters ?? {}).map(([name, value]) => `${name}=${value}`).join(" ");
const secondsWithError = (entry) =>
  `${quantity(entry.seconds, "s")} ${plusMinus(entry.seconds_error, "s")}`;

function rolesOf(result, entry) {
  const isWinner = entry.index === result.winner?.index;
  return [
    isWinner && "winner",
    entry.tied && !isWinner && "tied",
    entry.index === result.reference_index && "reference",
    entry.on_front && "front",
  ].filter(Boolean);
}

// Wide ranges are logarithmic, so that the best few do not share one corner.
function axisFor(entries, key, unit, title) {
  const values = entries.flatMap((entry) => {
    const error = Math.min(entry[`${key}_error`], entry[key] / 2);
    return [entry[key] - error, entry[key] + error];
  });
  const [least, most] = [values.reduce((a, b) => Math.min(a, b)), largest(values)];
  const logarithmic = most > 6 * least;
  const margin = logarithmic ? 1.25 : 1.03 + (0.03 * most) / least;
  const label = (value) => quantity(value, unit).replace(/\.0+ |(\.\d*[1-9])0+ /, "$1 ");
  const name = logarithmic ? `${title} (logarithmic)` : title;
  return { low: least / margin, high: most * margin, logarithmic, label, title: name };
}

function paretoDot(result, entry, x, y) {
  const roles = rolesOf(result, entry);
  const { seconds, joules: energy, seconds_error: across, joules_error: up } = entry;
  const text = `${settingsOf(entry)}\n${joulesWithError(entry)}\n${secondsWithError(entry)}`;
  const classes = ["dot", ...roles, roles[0] === "winner" && "chosen"];
  classes.push(modelledMark(entry) && "modelled");
  const bars =
    `M${x(seconds - across)} ${y(energy)}H${x(seconds + across)}` +
    `M${x(seconds)} ${y(energy - up)}V${y(energy + up)}`;
  const label = roles.filter((role) => role === "winner" || role === "reference").join(", ");
  const isRight = x(seconds) > x(Infinity) - 120;
  const place = { x: x(seconds) + (isRight ? -10 : 10), y: y(energy) - 9 };
  if (isRight) place["text-anchor"] = "end";
  return [
    svg(
      "g",
      {
        class: classes.filter(Boolean).join(" "),
        pointermove: (event) => showTip(text, event.clientX, event.clientY),
        pointerleave: () => showTip(null),
      },
      svg("path", { d: bars }),
      svg("circle", { cx: x(seconds), cy: y(energy), r: label ? 6 : 3.5, "pointer-events": "all" }),
    ),
    label && svg("text", { class: "label", ...place }, label),
  ];
}

function paretoSection(result, valid) {
  const entries = valid.filter((entry) => entry.joules > 0 && entry.seconds > 0);
  if (!entries.length) return null;
  entries.sort((a, b) => rolesOf(result, a).length - rolesOf(result, b).length);
  const front = entries.filter((entry) => entry.on_front).sort((a, b) => a.seconds - b.seconds);
  const unit = result.unit ?? "launch";
  const across = axisFor(entries, "seconds", "s", `Time per ${unit}`);
  const up = axisFor(entries, "joules", "J", `Energy per ${unit}`);
  const picture = plot(across, up, 400, (x, y) => [
    svg("polyline", {
      class: "curve",
      points: front.map((entry) => [x(entry.seconds), y(entry.joules)]),
    }),
    entries.map((entry) => paretoDot(result, entry, x, y)),
  ]);
  const unread = valid.length - entries.length;
  const legend = note(
    "The line joins the Pareto front, and the bars are 95% intervals.",
    entries.some(modelledMark) && " Hollow dots are modelled, not measured.",
    unread > 0 && ` ${whole(unread)} whose energy was not read are only in the table.`,
  );
  return section("pareto", "Energy against time", null, picture, legend);
}

function tuneFigures({ winner, saving, outcomes, configuration_count: count }) {
  const saved = (title, key) =>
    isKnown(saving?.[key]) && [
      title,
      percent(saving[key]),
      `± ${percent(saving[`${key}_error`]) || "unknown"} · against the reference`,
    ];
  return figures(
    winner && energyFigure("Winner's energy", winner, settingsOf(winner)),
    winner && ["Its time", quantity(winner.seconds, "s"), plusMinus(winner.seconds_error, "s")],
    saved("Energy saved", "energy"),
    saved("Time saved", "time"),
    ["Valid configurations", whole(outcomes.valid), `of ${whole(count)}`],
  );
}

function tunePage(result) {
  // A long list is cut short, and these two may have been in the rest.
  const listed = [result.winner, result.reference, ...result.configurations].filter(Boolean);
  const all = [...new Map(listed.map((entry) => [entry.index, entry])).values()];
  const valid = all.filter((entry) => entry.outcome === "valid");
  const failed = all.filter((entry) => entry.outcome !== "valid");
  const settings = textColumn("Configuration", settingsOf);
  const role = textColumn("Result", (entry) => rolesOf(result, entry).join(", ") || null);
  const stage = textColumn("Stage", (entry) => entry.stage);
  const outcome = textColumn("Outcome", (entry) => entry.outcome.replaceAll("_", " "));
  const reason = textColumn("Reason", (entry) => entry.message);
  const objective = `objective: ${String(result.objective).replaceAll("_", " ")}`;
  return [
    heading(joined(result.file, result.kernel), result.device?.name, result.framework, objective),
    tuneFigures(result),
    warnings(result),
    paretoSection(result, valid),
    valid.length > 0 &&
      tableSection({
        id: "configurations",
        title: "Configurations",
        columns: [settings, ...energyColumns(valid), methodColumn, stage, role],
        rows: valid,
        sortedBy: result.objective === "time" ? "Time" : "Energy",
        rises: true,
      }),
    failed.length > 0 &&
      tableSection({
        id: "failures",
        title: "Left out",
        columns: [settings, outcome, reason],
        rows: failed,
        sortedBy: "Outcome",
        rises: true,
      }),
    omittedNote(result, "configurations"),
    errorNote(result),
  ];
}
