const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;
const UNITS: Record<string, number> = { ms: 1, s: 1000, m: MINUTE, h: 60 * MINUTE, d: DAY };
const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];

const EPOCH = /(?:\||resets_?at\W{1,3})(\d{10})\b/i;
const ISO = /(?:again|resets?|access) (?:at|on) (\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d))/i;
const WAIT = /(?:again|retry|resets?) (?:in|after) ~?((?:[\d.]+ ?[a-z]+,? ?)+)/i;
const CLOCK =
  /(?:again|resets?)(?: at| on)? (?:([a-z]{3})[a-z]* (\d{1,2})[a-z]{0,2},? (?:\d{4},? )?(?:at )?)?(\d{1,2})(?::(\d\d))? ?([ap])m(?: \(([\w/+-]+)\))?/i;

/** When a provider's message says that it may be called again, in epoch milliseconds. */
export function resetTime(message: string, now: number): number | undefined {
  const epoch = EPOCH.exec(message)?.[1];
  if (epoch) return Number(epoch) * 1000;
  return Date.parse(ISO.exec(message)?.[1] ?? "") || afterWait(message, now) || atClock(message, now);
}

function afterWait(message: string, now: number): number | undefined {
  const parts = WAIT.exec(message)?.[1]?.matchAll(/([\d.]+) ?(ms|[smhd])/g) ?? [];
  const wait = [...parts].reduce((sum, [, count, unit = ""]) => sum + Number(count) * (UNITS[unit] ?? 0), 0);
  return wait > 0 ? now + Math.ceil(wait) : undefined;
}

/** "resets 3pm (Europe/Paris)" or "try again at Jan 5th, 2027 3:45 PM", which is local time. */
function atClock(message: string, now: number): number | undefined {
  const [, month, day, hour, minute, half, zone] = CLOCK.exec(message) ?? [];
  if (!hour) return undefined;
  // Times are worked out on the zone's wall clock, held in the UTC fields of a date.
  const offset = zoneOffset(zone, now);
  const wall = new Date(now + offset);
  if (month) wall.setUTCMonth(MONTHS.indexOf(month.toLowerCase()), Number(day));
  wall.setUTCHours((Number(hour) % 12) + (half?.toLowerCase() === "p" ? 12 : 0), Number(minute ?? 0), 0, 0);
  // Seconds are cut off, so a time that has only just passed means now and not tomorrow.
  const past = now + offset - wall.getTime();
  if (past >= 0 && past < 5 * MINUTE) return now + MINUTE;
  if (past > 0 && month) wall.setUTCFullYear(wall.getUTCFullYear() + 1);
  else if (past > 0) wall.setUTCDate(wall.getUTCDate() + 1);
  const at = wall.getTime() - zoneOffset(zone, wall.getTime() - offset);
  return at - now < 32 * DAY ? at : undefined;
}

function zoneOffset(timeZone: string | undefined, at: number): number {
  try {
    const wall = new Date(at).toLocaleString("sv", { timeZone }).replace(" ", "T");
    return Math.round((Date.parse(`${wall}Z`) - at) / MINUTE) * MINUTE;
  } catch {
    return -new Date(at).getTimezoneOffset() * MINUTE;
  }
}
