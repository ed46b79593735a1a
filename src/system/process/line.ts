// A lock that is either shared or held alone, first come first served. One who shares waits for those ahead who want
// to be alone, and those wait for everybody ahead.
import type { Identity } from "./identity.ts";
import { innermost, type Place, takeTicket, tellJoined, ticketsIn, waitWhile } from "./tickets.ts";

export interface Wish {
  alone: boolean;
  signal: AbortSignal;
  /** It has to wait for a ticket of this process. */
  onWait(owner: Identity): void;
}

/** Waits for the lock `folder`. Undefined if the signal ended the wait. */
export async function standInLine(folder: string, wish: Wish): Promise<Place | undefined> {
  const line = await innermost(folder);
  const { ticket, leave } = takeTicket(line, wish.alone ? "alone" : "shared");
  try {
    await waitWhile(line, ({ name, mode }) => name < ticket && (wish.alone || mode === "alone"), wish);
    if (wish.signal.aborted) return void leave();
    const company = ticketsIn(line).filter((other) => other.name < ticket && tellJoined(line, other));
    return { ticket, leave: () => leave() && company.length === 0 };
  } catch (error) {
    leave();
    throw error;
  }
}
