// A backlog's one decision: the next event to record, or the next effect to start.
import { advance } from "./advance.ts";
import { claim } from "./claim.ts";
import type { BacklogEventBody, Delivered } from "./events.ts";
import { type Entry, entryOf } from "./ledger.ts";
import { inOrder, isDelivered, obstacles, undelivered } from "./order.ts";
import { type Decision, isClosed, isWorkable, type Listed, runOf, type Scene, type Survey } from "./scene.ts";
import { isStalled, park } from "./setbacks.ts";
import { allowanceOf, isUsedUp } from "./spending.ts";

/** Undefined when only time, a person or an effect's end can change anything. Begun work goes before new work. */
export function decideBacklog(scene: Scene): Decision | undefined {
  const { ledger, backlog, tickets } = scene;
  const [learnt] = mergedElsewhere(scene, scene.merged);
  if (learnt) return { event: learnt };
  const entries = [...ledger.entries.values()];
  for (const { id, commands } of tickets.values())
    if (commands.length > 0 && !ledger.entries.has(id)) entries.push(entryOf(ledger, id));
  const holders = entries.filter((entry) => holdsSlot(scene, entry));
  for (const entry of entries) {
    const decision = advance(scene, entry, () => holders.filter((each) => each !== entry).length < backlog.maxRuns);
    if (decision) return decision;
  }
  // New runs would only meet the same limit.
  const limited = entries.filter((entry) => isWorkable(scene, entry) && runOf(scene, entry)?.needs === "provider");
  const hasRoom = new Set([...holders, ...limited]).size < backlog.maxRuns;
  return fire(scene) ?? (hasRoom ? start(scene) : undefined);
}

/** A ticket that waits for a person makes way. One that waits for its merge does not, so the next starts from that merge. */
function holdsSlot(scene: Scene, entry: Entry): boolean {
  if (entry.delivered) return false;
  const effect = scene.busy.get(entry.id);
  if (effect) return effect !== "look";
  const run = runOf(scene, entry);
  if (!run) return false;
  if (run.live) return run.status === "running";
  const merging = run.status === "succeeded" && entry.attempt?.deliver === "merge";
  return (merging || entry.pending !== undefined) && isWorkable(scene, entry) && !isStalled(scene, entry);
}

/** A new clone has no journal, and learns from the branch's history. */
export function* mergedElsewhere(
  { ledger, tickets }: Survey,
  merged: Iterable<[string, Delivered]>,
): Iterable<BacklogEventBody> {
  for (const [id, delivered] of merged) {
    const entry = ledger.entries.get(id);
    if (entry && (entry.delivered || entry.retried || entry.runs.length > 0)) continue;
    const { source, title, link } = tickets.get(id) ?? {};
    if (source || !entry) yield { type: "delivered", ticket: id, delivered, source, title, link };
  }
}

/** Times that were missed, or that came while the last ticket was still open, make one ticket between them. */
function fire(scene: Scene): Decision | undefined {
  const { ledger, backlog, now } = scene;
  for (const { name: schedule } of backlog.schedules) {
    const last = ledger.schedules.get(schedule);
    if (!last) return { event: { type: "schedule-seen", schedule } };
    const before = last.ticket === undefined ? undefined : entryOf(ledger, last.ticket);
    if (before && !(before.delivered || before.parked || before.dropped || isClosed(scene, before))) continue;
    const due = scene.nextFiring(schedule, last.at);
    if (due > now) continue;
    const time = new Date(due).toISOString().slice(0, 16).replace(/[-:]/g, "").replace("T", "-");
    return { event: { type: "fired", schedule, ticket: `${schedule}-${time}` } };
  }
  return undefined;
}

function start(scene: Scene): Decision | undefined {
  const obstacleTo = obstacles(scene, scene.tips);
  const isReady = (ticket: Listed): boolean => {
    if (!ticket.dependsOn.every((id) => isDelivered(scene, id))) return false;
    const { attempt, paused, dropped, parked } = entryOf(scene.ledger, ticket.id);
    return !attempt && !paused && !dropped && !parked && !scene.busy.has(ticket.id) && !obstacleTo(ticket);
  };
  // An idle service gets here at every poll, so nothing is sorted, and no reason worded, for tickets that only wait.
  const ticket = undelivered(scene).some(isReady) && inOrder(scene).find(isReady);
  if (!ticket) return undefined;
  const entry = entryOf(scene.ledger, ticket.id);
  if (isUsedUp(allowanceOf(scene, entry))) return park({ ticket }, { ...entry.setback, reason: "its budget is spent" });
  return claim(scene, entry, ticket, scene.newRunId());
}
