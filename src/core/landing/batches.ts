// Which queued steps are gated together, and the batches that are tested on top of the one whose turn it is.

import type { Revision } from "../../model/revision.ts";
import { type Check, MENDABLE } from "../gates/check.ts";
import { runAhead } from "../gates/gates.ts";
import { landingGates } from "../gates/ready.ts";
import { endsTheRun, isBuilt, stacked, worksOf } from "../speculation/basis.ts";
import { mayBeMended } from "../speculation/deferral.ts";
import { depthAllowed, speculates } from "../speculation/window.ts";
import { artifactsAfter, landingOf } from "../state/inherited.ts";
import type { Batch, JobRecord, Node, State } from "../state/state.ts";
import { type Decision, type Turn, wakeAt } from "../state/turn.ts";
import { landableUnits } from "./land-with.ts";

/** Steps that end within this time of each other share a run of the gates. */
const GATHER_MS = 200;

export function formBatch(turn: Turn): Decision | undefined {
  const { state } = turn;
  const [ahead] = state.ahead.batches;
  // It is still worth keeping together if it was tested on what is now the tip.
  const steps =
    ahead && isBuilt(stacked(state, state.head, worksOf(ahead))) ? ahead : gather(turn, landableUnits(turn));
  return steps.length > 0 ? { event: { type: "batch-formed", steps: idsOf(steps) } } : undefined;
}

/** Gates what is next in line on top of this part. Verdicts are filed by tree, so each finds its own at its turn. */
export function testAhead(
  turn: Turn,
  { parts: [part = [], ...rest] }: Batch,
  revision: Revision,
): Decision | undefined {
  const { state } = turn;
  if (state.queue.size === part.length) return undefined;
  const depth = depthAhead(state, [...part, ...rest.flat()]);
  if (depth === 0) return undefined;
  let top = revision;
  const inLine = new Set(part);
  if (runAhead(turn, landingCheck(turn, part, top, inLine.size)) === "red") return undefined;
  const next = [...rest, ...state.ahead.batches];
  for (const batch of next.slice(0, depth)) {
    const stack = stacked(state, top, worksOf(batch));
    if (!isBuilt(stack)) return stack;
    top = stack;
    for (const node of batch) inLine.add(node);
    const run = runAhead(turn, landingCheck(turn, batch, top, inLine.size));
    if (run) return run === "red" ? undefined : run;
  }
  if (next.length >= depth) return undefined;
  const steps = gather(
    turn,
    landableUnits(turn).filter((unit) => !unit.some((node) => inLine.has(node))),
  );
  const allowed = steps.length > 0 && steps.every((node) => speculates(state, node));
  return allowed ? { event: { type: "batch-formed", steps: idsOf(steps), ahead: true } } : undefined;
}

/** How many runs of the gates may be stacked on the one for these steps. */
export function depthAhead(state: State, steps: Node[]): number {
  const isStable = !state.manifest.workflow.workspace.follow;
  return isStable && steps.every((node) => speculates(state, node)) ? depthAllowed(state, state.root) : 0;
}

/** `inLine` counts the steps that have landed once this revision has. */
export function landingCheck(turn: Turn, part: Node[], revision: Revision, inLine = 0): Check {
  const { state } = turn;
  const { root, head } = state;
  const gates = landingGates(turn, part, revision);
  const artifacts = [...new Set(part.flatMap(artifactsAfter))];
  const clean = gates.length > 0 && endsTheRun(state, inLine, gates);
  return {
    purpose: "landing",
    landing: idsOf(part),
    node: root,
    gates,
    revision,
    diffBase: head.commit,
    artifacts,
    rebuilt: true,
    mendsLater: (gate) => part.some((node) => mayBeMended(node, gate)),
    clean,
    reds: MENDABLE,
  };
}

function gather(turn: Turn, units: Node[][]): Node[] {
  const isNew = ({ phase }: Node): boolean => phase.name === "queued" && !phase.aside;
  const followed = units.find((unit) => unit.some((node) => node.origin === "follow" && isNew(node)));
  if (followed) return followed;
  const fresh = units.filter((unit) => unit.some(isNew));
  if (fresh.length === 0) return [];
  const batch: Node[] = [];
  let most = Infinity;
  // Steps that were set aside come along, since they may mend a red tip together with something new.
  for (const unit of new Set([...fresh, ...units])) {
    for (const node of unit) most = Math.min(most, landingOf(node).maxBatch);
    if (batch.length > 0 && batch.length + unit.length > most) return batch;
    batch.push(...unit);
  }
  return batch.length < most && awaitsMore(turn, batch[0] as Node) ? [] : batch;
}

function awaitsMore(turn: Turn, first: Node): boolean {
  const { state, world } = turn;
  const until = state.ahead.queuedAt + GATHER_MS;
  if (world.now >= until || landingOf(first).gates.length === 0 || !speculates(state, first)) return false;
  const writes = ({ progress }: Node): boolean => Boolean(progress.claim?.writes?.length);
  const brings = (job: JobRecord): boolean => (job.kind === "gate" ? job.purpose === "step" : job.nodes.some(writes));
  if (![...state.running].some(brings)) return false;
  wakeAt(turn, until);
  return true;
}

export function idsOf(nodes: Node[]): string[] {
  return nodes.map(({ id }) => id);
}
