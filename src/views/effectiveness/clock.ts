// Counts only the time in which the run could work, so that no step is blamed for a wait for a person or a provider.

import { freeSlots } from "../../core/schedule/capacity.ts";
import { holdsBack } from "../../core/state/budgets.ts";
import { asksPerson, isIdle } from "../../core/state/phase.ts";
import type { State } from "../../core/state/state.ts";
import type { Event } from "../../model/events.ts";

/** Active, waiting and provider time add up to the wall time. */
export interface Time {
  wallMs: number;
  activeMs: number;
  /** Waiting for a person, or with no process to drive the run. */
  waitingMs: number;
  /** Nothing ran because a provider was out of quota or down. */
  providerMs: number;
  /** When it was not active, in epoch milliseconds. */
  pauses: [from: number, to: number][];
}

export class Clock {
  /** Active time so far, and the part of it in which every slot was taken. */
  now = 0;
  full = 0;
  readonly #pauses: Time["pauses"] = [];
  #waiting = 0;
  #provider = 0;
  #at: number | undefined;
  readonly #unattended = new Set<Event>();
  readonly #afterEnd: Set<Event>;

  constructor(events: readonly Event[]) {
    // A killed process records no end. Requests just before a resume were stored while no process was running.
    let gone = false;
    for (const event of events.toReversed()) {
      gone = event.type === "run-resumed" || (gone && event.request !== undefined);
      if (gone) this.#unattended.add(event);
    }
    const last = events.findLastIndex(({ type }) => type === "run-ended" || type === "run-resumed");
    this.#afterEnd = new Set(events[last]?.type === "run-ended" ? events.slice(last + 1) : []);
  }

  /** Accounts for the time up to an event, which `state` does not hold yet. */
  advance(state: State, event: Event): void {
    if (this.#afterEnd.has(event)) return;
    const from = this.#at ?? event.at;
    const ms = Math.max(0, event.at - from);
    this.#at = from + ms;
    if (ms === 0) return;
    const idle = isIdle(state);
    if (state.ended || this.#unattended.has(event) || (idle && needsPerson(state))) {
      this.#waiting += ms;
    } else if (idle && state.troubles.size > 0 && state.lanes.size > 0) {
      this.#provider += ms;
    } else {
      this.now += ms;
      if (freeSlots(state, state.root) <= 0) this.full += ms;
      return;
    }
    const last = this.#pauses.at(-1);
    if (last?.[1] === from) last[1] = event.at;
    else this.#pauses.push([from, event.at]);
  }

  time(): Time {
    const wallMs = this.now + this.#waiting + this.#provider;
    return { wallMs, activeMs: this.now, waitingMs: this.#waiting, providerMs: this.#provider, pauses: this.#pauses };
  }
}

function needsPerson(state: State): boolean {
  return state.paused || asksPerson(state) || [...state.budgets.values()].some((budget) => holdsBack(state, budget));
}

/** How much active time had passed at a moment, in a run that began at `start`. */
export function activeAt({ pauses, activeMs }: Time, start: number, at: number): number {
  const paused = pauses.reduce((sum, [from, to]) => sum + Math.max(0, Math.min(to, at) - from), 0);
  return Math.min(activeMs, at - start - paused);
}
