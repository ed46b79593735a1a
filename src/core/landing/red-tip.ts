// Only a change from green to red convicts a step. The tip's own green may have come from a run beside another, whose
// server answered for it, so it is confirmed first.

import type { Failure } from "../../model/failure.ts";
import { repair } from "../closeout/repair.ts";
import { type Judged, type Judgement, LAST_WORD } from "../gates/check.ts";
import { judge } from "../gates/gates.ts";
import { isCommand } from "../gates/ready.ts";
import { failureReport } from "../jobs/told.ts";
import { isOnBase } from "../state/phase.ts";
import type { Node } from "../state/state.ts";
import type { Decision, Turn } from "../state/turn.ts";
import { landingCheck } from "./batches.ts";

/** Puts the tip to those landing gates that were red with these steps. An agent gate judges a diff, and the tip has none. */
export function judgeTip(turn: Turn, steps: Node[], { findings }: Judged): Judgement {
  const { state } = turn;
  const red = findings.flatMap(({ evidence, gate }) => (evidence.verdict === "fail" && isCommand(gate) ? gate : []));
  const check = landingCheck(turn, steps, state.head);
  const gates = check.gates.filter(({ name }) => red.some((gate) => gate.name === name));
  return judge(turn, {
    ...check,
    landing: undefined,
    mendsLater: undefined,
    gates,
    clean: true,
    reds: LAST_WORD,
    onBase: isOnBase(state),
  });
}

/** Steps that wait for a red tip cannot mend it, since the fault is in work that has landed. */
export function repairTip(turn: Turn, red: Failure): Decision | undefined {
  const { state } = turn;
  return isOnBase(state) ? undefined : repair(state.root.scope, [failureReport(turn, red)]);
}
