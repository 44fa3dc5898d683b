// Elements, numbers and the pieces that every page has. Names only ever enter as text nodes.

const isKnown = Number.isFinite;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

// Spells out the characters that would hide or reorder text.
function harmless(text) {
  return String(text).replace(
    /[\0-\x08\x0b-\x1f\x7f-\x9f\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

function fill(node, attributes, children) {
  for (const [key, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(key, value);
    else if (value != null) node.setAttribute(key, harmless(value));
  }
  for (const child of children.flat(Infinity)) {
    if (child) node.append(child instanceof Node ? child : harmless(child));
  }
  return node;
}

const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function quantity(value, unit, digits = 3) {
  if (!isKnown(value)) return "unknown";
  if (value === 0) return `0 ${unit}`;
  const rounded = Number(value.toPrecision(digits));
  const highest = unit === "s" ? 0 : 3;
  const step = clamp(Math.floor(Math.log10(Math.abs(rounded)) / 3), -3, highest);
  const scaled = value / 1000 ** step;
  const isLong = Math.abs(scaled) >= 10 ** digits - 0.5;
  const text = isLong ? scaled.toFixed(0) : scaled.toPrecision(digits);
  return `${text} ${["n", "µ", "m", "", "k", "M", "G"][step + 3]}${unit}`;
}

const percent = (part, decimals = 1) => (isKnown(part) ? `${(100 * part).toFixed(decimals)}%` : "");
const whole = (count) => (isKnown(count) ? count.toLocaleString("en") : "");
const plusMinus = (error, unit) => (isKnown(error) ? `± ${quantity(error, unit)}` : "");
const modelledMark = (energy) => (energy.method === "modelled" ? " (modelled)" : "");
const joules = (energy) => quantity(energy.joules, "J") + modelledMark(energy);
const watts = (energy) => quantity(energy.mean_watts, "W") + modelledMark(energy);
const joulesWithError = (energy) => `${joules(energy)} ${plusMinus(energy.joules_error, "J")}`;
const shortId = (entry) => entry.pci ?? entry.unique_id ?? "";
const joined = (...parts) => parts.filter(Boolean).join(" · ");
const largest = (values) => values.reduce((most, value) => (value > most ? value : most), 0);

// Of the font of the flame graph, and about that of the timeline.
const LETTER_WIDTH = 7.25;

// As name_fit() does: names differ at their ends, so the middle goes.
function fitted(name, letters) {
  const all = [...(name.length > letters ? name.replace(/, array<char\*.*/s, ", …>") : name)];
  if (all.length <= letters) return all.join("");
  if (letters < 4) return "";
  // A few letters are easier to know from the start.
  const tail = letters < 16 ? 0 : Math.floor((2 * letters) / 3);
  return [...all.slice(0, letters - tail - 1), "…", ...all.slice(all.length - tail)].join("");
}

// Round numbers between two others, about `count` of them.
function ticks(low, high, count) {
  const rough = (high - low) / Math.max(count, 1);
  if (!(rough > 0)) return [];
  const decade = 10 ** Math.floor(Math.log10(rough));
  const step = decade * [1, 2, 5, 10].find((factor) => factor * decade >= rough * 0.999);
  const first = Math.ceil(low / step);
  const length = clamp(Math.floor(high / step + 1e-9) - first + 1, 0, 100);
  return Array.from({ length }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

// A kernel or region has one colour everywhere. The first that ask get the distinct ones.
const COLOUR_COUNT = 8;
const colours = new Map();
function colourOf(kind, name) {
  const family = kind === "replays" ? "kernels" : kind;
  if (!colours.has(family)) colours.set(family, new Map());
  const known = colours.get(family);
  if (!known.has(name)) known.set(name, known.size);
  const rank = known.get(name);
  if (family === "kernels") return rank < COLOUR_COUNT ? `--c${rank}` : "--other";
  const index = rank % COLOUR_COUNT;
  return `--c${colours.has("kernels") ? COLOUR_COUNT - 1 - index : index}`;
}

function showTip(text, x, y) {
  const tip = document.getElementById("tip");
  tip.hidden = !text;
  if (!text) return;
  tip.textContent = harmless(text);
  tip.style.left = "0";
  const { offsetWidth: width, offsetHeight: height } = tip;
  tip.style.left = `${clamp(x + 14, 0, document.documentElement.clientWidth - width - 4)}px`;
  tip.style.top = `${y + height + 24 > innerHeight ? y - height - 10 : y + 16}px`;
}

const note = (...text) => html("p", { class: "note" }, text);

function section(id, title, controls, ...body) {
  const bar = html("div", { class: "bar" }, html("h2", {}, title), controls);
  return html("section", { id }, bar, body);
}

function heading(title, ...facts) {
  document.title = harmless(`gpuerg: ${title}`);
  const brand = html("p", { class: "brand" }, "gpuerg");
  return html("header", {}, brand, html("h1", {}, title), note(joined(...facts)));
}

// Each is a title, a value and a detail.
function figures(...items) {
  const figure = ([title, value, detail]) =>
    html("div", { class: "figure" }, note(title), html("b", {}, value), note(detail));
  return html("div", { class: "figures" }, items.filter(Boolean).map(figure));
}

function energyFigure(title, energy, detail) {
  return [title, joules(energy), joined(plusMinus(energy.joules_error, "J"), detail)];
}

function warnings(result) {
  const item = (warning) => html("li", {}, html("b", {}, "Warning: "), warning.message);
  const more = result.omitted.warnings > 0 && html("li", {}, omittedNote(result, "warnings"));
  const items = result.warnings.map(item);
  return items.length > 0 && html("ul", { class: "warnings" }, items, more);
}

function omittedNote(result, key) {
  const count = result.omitted[key];
  return count > 0 && note(`${whole(count)} more are left out of this page; JSON has them all.`);
}

function errorNote(result) {
  const calibration = percent(result.sensor_calibration_error, 0);
  return note(
    "± is the method's 95% interval. The sensor's own calibration",
    calibration && `, about ${calibration},`,
    " comes on top.",
  );
}
