// Keeps steps' commands ("noise") away from a gate that must not be disturbed. Any number of commands may run at once.
// An ordinary gate only "listens", to learn whether one ran beside it. A gate that confirms a failure waits for "quiet".
// While it waits it holds new commands back only for a limited time, since a running one may be waiting for them.

import { createHash } from "node:crypto";
import { withTimeout } from "./countdown.ts";
import type { Identity } from "./identity.ts";
import { innermost, type Place, type Ticket, takeTicket, tellJoined, ticketsIn, waitWhile } from "./tickets.ts";
import { uptime } from "./uptime.ts";

export interface Waiter {
  /** Its own group gives way to it at once, and others only when it has waited long. */
  group: string;
  signal: AbortSignal;
  onWait(owner: Identity): void;
  /** How long it waits before everybody gives way to it, and how long it gives way itself. */
  patience?: number;
}

const PATIENCE_MS = 10 * 60_000;
const [NOISE, LISTENS, QUIET, URGENT] = ["noise", "listens", "quiet", "urgent"];

/** In a chain, the next command starts within this time of the last one's end. */
const LINGER_MS = 5;

/** One ticket stands for all the noise that this process makes in a folder, as most commands are short. */
interface Noise {
  line: string;
  place: Place;
  makers: number;
  /** Until then, nobody is looked for who asks for quiet: it is as if they had asked a moment later. */
  unaskedUntil: number;
  linger?: NodeJS.Timeout;
}

const noises = new Map<string, Noise>();

/** Waits while somebody has quiet. The signal ends the wait, and the place still has to be left. */
export async function makeNoise(folder: string, waiter: Waiter): Promise<Place> {
  const standing = noises.get(folder);
  if (standing && uptime() < standing.unaskedUntil) return joinNoise(folder, standing);
  const line = standing?.line ?? (await innermost(folder));
  const asks = ({ mode }: Ticket): boolean => mode === URGENT || (mode !== NOISE && mode === wishOf(waiter));
  const tickets = ticketsIn(line);
  if (tickets.some(asks)) await patiently(waiter, (limited) => waitWhile(line, asks, limited));
  else if (standing && tickets.every(isNoise)) standing.unaskedUntil = uptime() + LINGER_MS;
  const noise = noises.get(folder);
  if (noise) return joinNoise(folder, noise);
  const place = takeTicket(line, NOISE);
  return orLeave(place, async () => {
    await waitWhile(line, ({ name, mode }) => name < place.ticket && mode === QUIET, waiter);
    for (const ticket of ticketsIn(line)) if (ticket.mode === LISTENS) tellJoined(line, ticket);
    if (waiter.signal.aborted || noises.has(folder)) return place;
    return joinNoise(folder, { line, place, makers: 0, unaskedUntil: 0 });
  });
}

/** While that ticket stands nobody has quiet, and every listener knows. */
function joinNoise(folder: string, noise: Noise): Place {
  noises.set(folder, noise);
  noise.makers++;
  const leave = (): boolean => {
    if (--noise.makers === 0)
      noise.linger = noise.linger?.refresh() ?? setTimeout(endSpentNoise, LINGER_MS, folder).unref();
    return false;
  };
  return { ticket: noise.place.ticket, leave };
}

/** Gives up the tickets that only wait for a next command. */
export function stopLingering(): void {
  for (const folder of noises.keys()) endSpentNoise(folder);
}

function endSpentNoise(folder: string): void {
  const noise = noises.get(folder);
  if (!noise || noise.makers > 0) return;
  clearTimeout(noise.linger);
  noises.delete(folder);
  try {
    noise.place.leave();
  } catch {
    // Nobody is left to tell, and the ticket counts as dead once this process is.
  }
}

/** Waits for nobody. Leaving says whether there was no noise at any moment. */
export async function listen(folder: string, waiter: Waiter): Promise<Place> {
  const line = await innermost(folder);
  const place = takeTicket(line, LISTENS);
  return orLeave(place, async () => {
    // This waits for nothing. It clears away the tickets of dead processes, which would count as noise.
    await waitWhile(line, () => false, waiter);
    endSpentNoise(folder);
    const silent = !ticketsIn(line).some(isNoise);
    return { ticket: place.ticket, leave: () => place.leave() && silent };
  });
}

/** Waits until there is no noise, and keeps it so. Undefined if the signal ended the wait. */
export async function awaitQuiet(folder: string, waiter: Waiter): Promise<Place | undefined> {
  const line = await innermost(folder);
  const catchQuiet = async (wish: string, limited: Waiter): Promise<Place | undefined> => {
    const asking = takeTicket(line, wish);
    try {
      for (;;) {
        endSpentNoise(folder);
        await waitWhile(line, isNoise, limited);
        if (limited.signal.aborted) return undefined;
        const place = takeTicket(line, QUIET);
        if (!ticketsIn(line).some((other) => other.name < place.ticket && isNoise(other))) return place;
        place.leave();
      }
    } finally {
      asking.leave();
    }
  };
  return (await patiently(waiter, (limited) => catchQuiet(wishOf(waiter), limited))) ?? catchQuiet(URGENT, waiter);
}

function isNoise({ mode }: Ticket): boolean {
  return mode === NOISE;
}

function wishOf({ group }: Waiter): string {
  return `wish_${createHash("sha1").update(group).digest("hex").slice(0, 12)}`;
}

/** Gives `wait` a signal that also comes when patience runs out. */
function patiently<T>(waiter: Waiter, wait: (limited: Waiter) => Promise<T>): Promise<T> {
  return withTimeout(waiter.patience ?? PATIENCE_MS, (late) =>
    wait({ ...waiter, signal: AbortSignal.any([waiter.signal, late]) }),
  );
}

async function orLeave(place: Place, act: () => Promise<Place>): Promise<Place> {
  try {
    return await act();
  } catch (error) {
    place.leave();
    throw error;
  }
}
