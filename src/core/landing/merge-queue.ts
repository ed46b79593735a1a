// Landing. Finished steps are stacked on the tip and gated together. A red batch is split until one unit is left;
// each green part lands at once, so the last part's candidate has the red batch's tree and needs no second run.

import type { Candidate, EventBody } from "../../model/events.ts";
import type { Failure } from "../../model/failure.ts";
import type { Revision } from "../../model/revision.ts";
import { listSome } from "../../model/text.ts";
import { failureOf, MENDABLE } from "../gates/check.ts";
import { judge } from "../gates/gates.ts";
import { mayFix, redsAgainst } from "../retry/retry.ts";
import { recallDeferred } from "../speculation/deferral.ts";
import { landingOf } from "../state/inherited.ts";
import { isOnBase } from "../state/phase.ts";
import type { Batch, Node, State } from "../state/state.ts";
import type { Decision, Turn } from "../state/turn.ts";
import { depthAhead, formBatch, idsOf, landingCheck, testAhead } from "./batches.ts";
import { follow } from "./follow.ts";
import { blockBrokenGroup, unitsOf } from "./land-with.ts";
import { judgeTip } from "./red-tip.ts";

export function land(turn: Turn): Decision | undefined {
  const { state } = turn;
  const broken = blockBrokenGroup(turn);
  if (broken) return { event: broken };
  if (state.gitWork.has("candidate") || state.gitWork.has("follow") || state.baselines.size > 0) return undefined;
  if (state.batch) return advance(turn, state.batch);
  const next = follow(turn);
  if (next || state.queue.size === 0) return next;
  return formBatch(turn);
}

function advance(turn: Turn, batch: Batch): Decision | undefined {
  const { state } = turn;
  const dissolved = dissolve(batch);
  if (dissolved) return { event: dissolved };
  const part = batch.parts[0] as Node[];
  const steps = idsOf(part);
  const units = unitsOf(part);
  const candidate = batch.candidate ?? readyMade(state, part);
  if (!candidate) return { event: { type: "candidate-started", steps } };
  if ("conflict" in candidate)
    return { event: afterConflict(state, units, part[candidate.conflict.index] as Node, candidate.conflict.paths) };

  const { revisions } = candidate;
  const top = revisions.at(-1) as Revision;
  const check = landingCheck(turn, part, top, part.length);
  const recall = recallDeferred(turn, part, check);
  if (recall) return { event: recall };
  // A red that evicts a step is confirmed, and so is a batch's first. Later ones only choose which part to try next.
  const reds =
    units.length === 1 ? Math.max(...part.map((node) => redsAgainst(node, true))) : batch.split ? 1 : MENDABLE;
  const judgement = judge(turn, { ...check, reds });
  if (judgement.verdict === "pending") return judgement.decision ?? testAhead(turn, batch, top);
  if (judgement.verdict === "pass") return { event: { type: "landed", steps, revisions } };
  const failure = failureOf(judgement);
  if (units.length > 1) {
    // The last part needs no run, so two runs at once can tell three parts apart.
    const parts = divide(units, depthAhead(state, part) > 0 ? 3 : 2);
    return { event: { type: "batch-split", parts, reason: failure.message } };
  }
  if (judgement.verdict === "inconclusive") return { event: { type: "evicted", steps, failure } };

  // A repair is there to make the tip green, so a red tip is no excuse for it.
  if (part.every(({ origin }) => origin === "repair")) return { event: convict(part, failure) };
  const tip = judgeTip(turn, part, judgement);
  if (tip.verdict === "pending") return tip.decision;
  if (tip.verdict === "pass") return { event: convict(part, failure) };
  const red = failureOf(tip);
  const where = isOnBase(state) ? "the base" : "the work that has landed";
  const message = `the landing gates already fail on ${where}, without this step: ${red.message}`;
  return { event: { type: "set-aside", steps, failure: { ...red, kind: "red-base", message } } };
}

/** One step that started from the present tip is its own candidate. */
function readyMade({ head }: State, part: Node[]): Candidate | undefined {
  const work = part[0]?.progress.work;
  if (part.length > 1 || work?.base !== head.commit || work.merges === work.commit) return undefined;
  return { revisions: [{ commit: work.commit, tree: work.tree }] };
}

/** Members of a group that have no try left keep their work while the others mend theirs. */
function convict(unit: Node[], red: Failure): EventBody {
  const failure = { ...red, message: `at landing, ${red.message}` };
  const evicted = new Set(unit.some(mayFix) ? unit.filter(mayFix) : unit);
  const requeued = idsOf(unit.filter((node) => !evicted.has(node)));
  return { type: "evicted", steps: idsOf([...evicted]), failure, requeued };
}

function afterConflict({ head }: State, units: Node[][], culprit: Node, paths: string[]): EventBody {
  const index = units.findIndex((unit) => unit.includes(culprit));
  const message = `it conflicts with work that landed first, in ${listSome(paths)}`;
  // What it conflicts with may yet be evicted, so that goes first.
  if (index > 0) {
    const parts = [units.slice(0, index), units.slice(index)].map((part) => idsOf(part.flat()));
    return { type: "batch-split", parts, reason: `"${culprit.id}" conflicts in ${listSome(paths)}` };
  }
  // Work on the present tip can only conflict with its own group, and another try would do so again.
  const failure: Failure =
    culprit !== units[0]?.[0] && culprit.progress.work?.base === head.commit
      ? { kind: "group-conflict", message: `it conflicts with its own landWith group, in ${listSome(paths)}`, paths }
      : { kind: "conflict", message, paths };
  const requeued = idsOf((units[0] as Node[]).filter((node) => node !== culprit));
  return { type: "evicted", steps: [culprit.id], failure, requeued };
}

function dissolve({ size, evictions, dissolved, parts }: Batch): EventBody | undefined {
  const { fraction, minEvictions, strategy } = landingOf(parts[0]?.[0] as Node).dissolve;
  const threshold = Math.max(Math.ceil(size * fraction), minEvictions);
  if (dissolved || evictions <= threshold) return undefined;
  const survivors = unitsOf(parts.flat());
  const regrouped = { partial: [idsOf(survivors.flat())], halved: divide(survivors, 2), full: survivors.map(idsOf) };
  return { type: "batch-dissolved", parts: regrouped[strategy], size, evictions, threshold, strategy };
}

function divide(units: Node[][], ways: number): string[][] {
  const cut = (index: number): number => Math.ceil((units.length * index) / ways);
  const parts = Array.from({ length: ways }, (_, index) => idsOf(units.slice(cut(index), cut(index + 1)).flat()));
  return parts.filter((part) => part.length > 0);
}
