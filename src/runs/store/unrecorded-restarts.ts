// A migration for format 1. crew 0.1.0 recorded which steps were retried, and left it to the reader to work out how
// each starts again. Its rule was the one in core/retry/restart.ts: whoever changes that rule must keep a copy here.
import { restartsOf, resumption } from "../../core/retry/restart.ts";
import { nodeOf } from "../../core/state/nodes.ts";
import type { State } from "../../core/state/state.ts";
import type { Event } from "../../model/events.ts";

export function addRestarts(state: State, event: Event): void {
  if (event.type === "retried") event.restarts ??= restartsOf(event.steps.map((step) => nodeOf(state, step)));
  if (event.type === "run-resumed") event.restarts ??= resumption(state, event.explicit).restarts;
}
