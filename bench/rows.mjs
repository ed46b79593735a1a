// A row is { name, value, unit, range?, mb?, goal? }, and a goal is { atMost } or { atLeast }.

/** The median of `values`, with their range. */
export function figure(name, values, unit, goal) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  const value = (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
  return { name, value, unit, goal, range: sorted.length > 1 ? [sorted[0], sorted.at(-1)] : undefined };
}

export function time(name, samples, goal, per = 1) {
  const times = samples.map(({ ms }) => ms / per);
  return { ...figure(name, times, "ms", goal), mb: peakOf(samples) };
}

export function memory(name, samples, goal) {
  return { name, value: peakOf(samples), unit: "MB", goal };
}

/** Samples of the same round are compared with each other, so a machine that slows down affects both sides. */
export function ratio(name, samples, others, goal) {
  const ratios = samples.map(({ ms }, round) => ms / others[round].ms);
  return figure(name, ratios, "×", goal);
}

/** Ten times the work may cost twelve times the time and the memory. */
export function growth(name, small, large) {
  const goal = { atMost: 12 };
  const times = time("", large).value / time("", small).value;
  return {
    name: `${name}: growth in time or memory`,
    value: Math.max(times, peakOf(large) / peakOf(small)),
    unit: "×",
    goal,
  };
}

function peakOf(samples) {
  const known = samples.flatMap(({ mb }) => mb ?? []);
  return known.length > 0 ? Math.max(...known) : undefined;
}

export function holds({ value, goal }) {
  return !goal || (value <= (goal.atMost ?? Infinity) && value >= (goal.atLeast ?? -Infinity));
}

/** Markdown that also reads well in a terminal. */
export function tableOf(rows) {
  const lines = [["Work", "Median", "Range", "Peak memory", "Target"], ...rows.map(cellsOf)];
  const used = lines[0].map((_, column) => column).filter((column) => lines.slice(1).some((cells) => cells[column]));
  const widths = lines[0].map((_, column) => Math.max(...lines.map((cells) => cells[column].length)));
  const rule = widths.map((width) => "-".repeat(width));
  return lines
    .toSpliced(1, 0, rule)
    .map((cells) => `| ${used.map((column) => cells[column].padEnd(widths[column])).join(" | ")} |`)
    .join("\n");
}

function cellsOf(row) {
  const { name, value, unit, range, mb, goal } = row;
  const bound =
    goal && (goal.atLeast === undefined ? `≤ ${shown(goal.atMost, unit)}` : `≥ ${shown(goal.atLeast, unit)}`);
  return [
    name,
    shown(value, unit),
    range?.map((end) => shown(end, unit)).join(" to ") ?? "",
    mb ? shown(mb, "MB") : "",
    bound ? `${bound}${holds(row) ? "" : " **missed**"}` : "",
  ];
}

function shown(value, unit) {
  if (unit === "ms" && value >= 1000) return shown(value / 1000, "s");
  const digits = value.toLocaleString("en", { maximumFractionDigits: value < 10 ? 2 : 0 });
  return unit === "×" ? `${digits}×` : `${digits} ${unit}`.trim();
}
