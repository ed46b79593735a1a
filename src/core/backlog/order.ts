// Which ticket is next, and what keeps the others waiting.
import { listSome } from "../../model/text.ts";
import { findCycles } from "../../workflow/graph/graph.ts";
import { baseKey, entryOf } from "./ledger.ts";
import {
  handlingOf,
  isElsewhere,
  isWorkable,
  type Listed,
  type RunFacts,
  runOf,
  type Scene,
  type Survey,
  ticketOf,
} from "./scene.ts";
import { isDaySpent } from "./spending.ts";

/**
 * The open tickets that have not been delivered: those that a person put first, then by priority, then by age. What a
 * ticket depends on goes just before it, so an urgent ticket is not held up by an unimportant one.
 */
export function inOrder(survey: Survey): Listed[] {
  const places = new Map(survey.ledger.front.map((id, at) => [id, at]));
  const place = ({ id }: Listed): number => places.get(id) ?? places.size;
  const sorted = undelivered(survey).sort((a, b) => place(a) - place(b) || b.priority - a.priority);
  const unvisited = new Map(sorted.map((ticket) => [ticket.id, ticket]));
  const order: Listed[] = [];
  for (const first of sorted) {
    for (const trail = unvisited.delete(first.id) ? [first] : []; trail.length > 0; ) {
      const next = trail.at(-1)?.dependsOn.find((id) => unvisited.has(id));
      if (next === undefined) order.push(trail.pop() as Listed);
      else {
        trail.push(unvisited.get(next) as Listed);
        unvisited.delete(next);
      }
    }
  }
  return order;
}

/** The open tickets that have not been delivered, the schedules' first. */
export function undelivered(survey: Survey): Listed[] {
  const { ledger, tickets } = survey;
  const fired = [...ledger.entries.values()].flatMap((entry) =>
    entry.schedule === undefined || entry.delivered ? [] : (ticketOf(survey, entry) ?? []),
  );
  return fired.concat([...tickets.values()].filter(({ id }) => !isDelivered(survey, id)));
}

export function isDelivered({ ledger }: Survey, id: string): boolean {
  return ledger.entries.get(id)?.delivered !== undefined;
}

/** The runs whose branches hold what a ticket depends on, at any remove. One that was merged or removed adds nothing. */
export function branchesUnder(survey: Survey, { dependsOn }: Listed): { id: string; run: RunFacts }[] {
  const found: { id: string; run: RunFacts }[] = [];
  const below = new Set(dependsOn);
  for (const id of below) {
    const { delivered, attempt } = entryOf(survey.ledger, id);
    if (!delivered || attempt?.deliver !== "branch") continue;
    const run = survey.runOf(attempt.run);
    // What it was built on has gone in with it.
    if (run ? run.mergedInto === attempt.into : delivered.how === "branch") continue;
    if (run) found.push({ id, run });
    for (const next of survey.tickets.get(id)?.dependsOn ?? []) below.add(next);
  }
  return found;
}

/** A person may have rejected such a run since it was delivered, or sent it back to work. */
export function whyNotBuiltOn(survey: Survey, ticket: Listed): string | undefined {
  const unfit = branchesUnder(survey, ticket).find(({ run }) => run.failure || run.status !== "succeeded");
  return unfit && `depends on ${unfit.id}, and ${unfit.run.failure?.reason ?? `its run is ${unfit.run.status}`}`;
}

/** Each as ids in which every one depends on the next, and the last on the first. */
export function cyclesIn({ ledger, tickets }: Survey): string[][] {
  const started = (id: string): boolean => Boolean(entryOf(ledger, id).attempt ?? entryOf(ledger, id).delivered);
  return findCycles([...tickets.values()].filter(({ id }) => !started(id)));
}

export interface Obstacle {
  status: "held" | "blocked" | "queued";
  reason: string;
}

/** Gives the function that says why a ticket without a run cannot have one now. */
export function obstacles(survey: Survey, tips: Scene["tips"] = {}): (ticket: Listed) => Obstacle | undefined {
  const { ledger, tickets } = survey;
  // A missing agent or a lapsed login would hit every other ticket of that workflow too.
  const stuck = new Map<string, string>();
  for (const entry of ledger.entries.values()) {
    const { attempt, stall, id } = entry;
    if (!attempt || !stall || !isWorkable(survey, entry)) continue;
    if (!attempt.made || runOf(survey, entry)?.failure?.blames === "account") stuck.set(attempt.workflow, id);
  }
  const described = (id: string): string => {
    const { dropped, parked } = entryOf(ledger, id);
    if (!tickets.has(id)) return `${id} (not in the backlog)`;
    return dropped || parked ? `${id} (${dropped ? "dropped" : "parked"})` : id;
  };
  return (ticket) => {
    const entry = entryOf(ledger, ticket.id);
    if (ticket.held) return { status: "held", reason: ticket.held.reason };
    if (isElsewhere(entry, ticket))
      return { status: "held", reason: `another clone has taken it, with run ${ticket.run}. A retry runs it here` };
    const missing = ticket.dependsOn.filter((id) => !isDelivered(survey, id));
    if (missing.length > 0) return { status: "blocked", reason: `depends on ${listSome(missing.map(described), 5)}` };
    const unfit = whyNotBuiltOn(survey, ticket);
    if (unfit) return { status: "blocked", reason: unfit };
    const queued = (reason: string): Obstacle => ({ status: "queued", reason });
    if (ledger.paused) return queued("the backlog is paused");
    if (isDaySpent(survey)) return queued("the day's budget is spent");
    const { workflow, deliver } = handlingOf(survey, entry, ticket);
    if (stuck.has(workflow)) return queued(`${stuck.get(workflow)} has stalled on the same workflow`);
    const red = ledger.redBases.get(baseKey({ workflow, deliver }));
    if (!red || red.commit !== (tips[deliver] ?? red.commit)) return undefined;
    return queued(`a new commit is needed, because ${red.reason}`);
  };
}
