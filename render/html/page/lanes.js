// Unpacks a timeline's numbers (see timeline.h), and lays out its tracks from top to bottom.

const ROW_HEIGHT = 20;
const MOST_ROWS = { regions: 6, ranges: 6, replays: 1, kernels: 4 };
// A longer silence is a gap in the curve.
const GAP_SECONDS = 3;

function unpackPower({ points, tick_seconds, slice_seconds }) {
  const unpacked = [];
  for (let i = 0, tick = 0; i < points.length; i += 2) {
    tick += points[i];
    const follows = i > 0 && points[i] * tick_seconds <= GAP_SECONDS + 2 * slice_seconds;
    unpacked.push({ time: tick * tick_seconds, watts: points[i + 1] / 100, follows });
  }
  return unpacked;
}

// Spans that overlap go on rows of their own, the outer ones above.
function unpackSpans({ kind, spans, tick_seconds, slice_seconds }, names) {
  const unpacked = [];
  for (let i = 0, tick = 0; i < spans.length; i += 5) {
    const [step, length, index, count, filled] = spans.slice(i, i + 5);
    const name = names[kind][index] ?? "(other)";
    tick += step;
    const [start, end] = [tick * tick_seconds, (tick + length) * tick_seconds];
    unpacked.push({ start, end, name, count, filled, colour: colourOf(kind, name) });
  }
  unpacked.sort((a, b) => a.start - b.start || b.end - a.end);
  const ends = [];
  for (const span of unpacked) {
    // Neither rounding, nor a merged span's overhang, nor two clocks' skew is an overlap.
    const slack = Math.max(2 * tick_seconds, span.count > 1 ? slice_seconds : 0);
    const free = ends.findIndex((end) => end <= span.start + slack);
    span.row = free >= 0 ? free : Math.min(ends.length, MOST_ROWS[kind] - 1);
    const end = span.count > 1 ? span.end - slice_seconds : span.end;
    ends[span.row] = Math.max(ends[span.row] ?? 0, end);
  }
  return { spans: unpacked, rows: ends.length };
}

function layOutTracks(timeline) {
  const tracks = [];
  let top = 0;
  const add = (track, height, gap) => {
    tracks.push({ ...track, top: top + gap, height });
    top += gap + height;
  };
  for (const device of timeline.devices) {
    const points = unpackPower(device.power);
    const peak = largest(points.map((point) => point.watts));
    const hasRoom = timeline.devices.length <= 2 && points.length > 0;
    const height = hasRoom ? 120 + 70 / timeline.devices.length : 90;
    add({ kind: "power", device, points, peak }, height, top ? 36 : 22);
    for (const lane of device.lanes) {
      const { spans, rows } = unpackSpans(lane, timeline.names);
      add({ kind: lane.kind, device, spans }, rows * ROW_HEIGHT, 8);
    }
  }
  // Devices of one model share a scale, or an idle one would look as busy as the rest.
  const curves = tracks.filter((track) => track.points);
  for (const curve of curves) {
    const alike = curves.filter((other) => other.device.name === curve.device.name);
    curve.reach = largest(alike.map((other) => other.peak));
  }
  return { tracks, bottom: top };
}

// Says what was thinned out to keep the page small.
function thinningNotes({ devices }) {
  const slice = (part) => quantity(part.slice_seconds, "s");
  const powers = devices.map((device) => device.power);
  const thinned = powers.find((power) => power.count > power.points.length / 2);
  const lanes = devices.flatMap((device) => device.lanes).filter((lane) => lane.slice_seconds > 0);
  const merged = [...new Set(lanes.map((lane) => `${lane.kind} per ${slice(lane)}`))].join(", ");
  return [
    powers.some((power) => power.source === "means" && power.count > 0) &&
      " A sensor without power samples shows the mean of each second.",
    thinned && ` Power keeps the lowest and the highest value of each ${slice(thinned)}.`,
    merged && ` Short spans are merged (${merged}): `,
    merged && "the colour is that of the name with most time, and the height is the time in use.",
  ];
}
