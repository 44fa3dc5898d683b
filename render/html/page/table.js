// Tables that sort by any column. A column has a `title`, a `value` to sort by, and may have a
// `show` for its cell. One that only shows does not sort. Unknown values sort last either way.

const FIRST_ROWS = 15;

const collator = new Intl.Collator("en", { numeric: true });

function compareBy(column, direction) {
  return (a, b) => {
    const [one, other] = [column.value(a), column.value(b)];
    if (one == null || other == null) return (one == null) - (other == null);
    return direction * (column.isText ? collator.compare(one, other) : one - other);
  };
}

// `sortedBy` is the title of the first order, which falls unless `rises`.
function tableSection(options, ...notes) {
  const { id, title, columns, rows, sortedBy, rises = false, first = FIRST_ROWS } = options;
  let column = columns.find((each) => each.title === sortedBy);
  let direction = rises ? 1 : -1;
  let limit = first;
  const side = (each) => (each.isText ? "left" : null);
  const cell = (row) => (each) => html("td", { class: side(each) }, (each.show ?? each.value)(row));
  const sortBy = (each) => () => {
    if (each === column) direction = -direction;
    else direction = each.isText ? 1 : -1;
    column = each;
    update();
  };
  const showAll = () => {
    limit = Infinity;
    update();
  };
  const heads = columns.map((each) => {
    const button = each.value && html("button", { click: sortBy(each) }, each.title);
    return html("th", { class: side(each) }, button);
  });
  const body = html("tbody", {});
  const more = html("button", { click: showAll });
  const filter = html("input", { placeholder: "Filter", "aria-label": "Filter", input: update });

  function update() {
    const wanted = filter.value.toLowerCase();
    const shown = rows.filter((row) => columns[0].value(row).toLowerCase().includes(wanted));
    shown.sort(compareBy(column, direction));
    body.replaceChildren();
    fill(body, {}, shown.slice(0, limit).map((row) => html("tr", {}, columns.map(cell(row)))));
    heads.forEach((head) => head.removeAttribute("aria-sort"));
    heads[columns.indexOf(column)].ariaSort = direction > 0 ? "ascending" : "descending";
    more.hidden = shown.length <= limit;
    more.textContent = `Show all ${whole(shown.length)}`;
  }

  update();
  const table = html("table", {}, html("thead", {}, html("tr", {}, heads)), body);
  const controls = rows.length > first && [filter, more];
  return section(id, title, controls, html("div", { class: "scroll" }, table), notes);
}

const textColumn = (title, value, show) => ({ title, value, show, isText: true });
const numberColumn = (title, key, show) => ({
  title,
  value: (row) => row[key],
  show: (row) => show(row[key], row),
});

// A bar for the energy, with whiskers for its error.
function meter(row, most) {
  if (!isKnown(row.joules) || !(most > 0)) return null;
  const x = (value) => 1 + clamp((118 * value) / most, 0, 118);
  const [low, high] = [x(row.joules - row.joules_error), x(row.joules + row.joules_error)];
  return svg(
    "svg",
    { class: "meter", viewBox: "0 0 120 12", "aria-hidden": true },
    svg("rect", { y: 1, height: 10, rx: 2, width: x(row.joules) }),
    isKnown(row.joules_error) && svg("path", { d: `M${low} 3v6m0 -3H${high}m0 -3v6` }),
  );
}

function energyColumns(rows) {
  const most = largest(rows.map((row) => row.joules + row.joules_error));
  return [
    numberColumn("Time", "seconds", (seconds) => quantity(seconds, "s")),
    numberColumn("Energy", "joules", (_, row) => joules(row)),
    numberColumn("Error", "joules_error", (error) => plusMinus(error, "J")),
    { title: "", show: (row) => meter(row, most) },
    numberColumn("Power", "mean_watts", (_, row) => watts(row)),
  ];
}

function flag(warning) {
  const title = warning.message;
  return html("span", { class: "flag", title }, ` ${warning.code.replaceAll("_", " ")}`);
}

const methodColumn = textColumn(
  "Method",
  (row) => row.method,
  (row) => [row.method, (row.warnings ?? []).map((each) => [" ·", flag(each)])],
);
