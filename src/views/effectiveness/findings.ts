// The few things that a workflow's author can change, ranked by the share of the run's time or money that they took.
import type { Failure } from "../../model/failure.ts";
import { groupBy } from "../../model/group-by.ts";
import type { Manifest } from "../../model/run.ts";
import { formatDuration, formatUsd, listSome, plural } from "../../model/text.ts";
import type { Time } from "./clock.ts";
import type { Hold } from "./holds.ts";
import { type Accounts, addCost, type Cost, FREE, type Setback } from "./ledger.ts";
import type { Recovery } from "./recoveries.ts";

export interface Finding {
  kind: Hold["cause"] | "ladder" | "failures" | "flaky" | "ineffective" | "behind";
  text: string;
  advice: string;
  /** What it cost. */
  ms: number;
  usd: number;
}

export interface Facts extends Accounts {
  time: Time;
  /** The longest chain of dependent work: how long the run would take if no step had to wait for a slot or a path. */
  criticalPath: { ms: number; steps: string[] };
  holds: Hold[];
  /** Commits that the base's branch had gained at closeout. Null if that was not looked at. */
  behind: number | null;
  ineffective: { step: string; reason: string }[];
  recoveries: Recovery[];
}

const MAX_FINDINGS = 5;
const MIN_SHARE = 0.1;
const MIN_MS = 1000;
const MIN_USD = 0.01;
/** One failed attempt is no pattern, unless it cost this much. */
const MISHAP = { ms: 300_000, usd: 1 };
/** These put the result in doubt, however little they cost. */
const ALWAYS: Finding["kind"][] = ["flaky", "ineffective", "behind"];

export function findingsOf(facts: Facts, manifest: Manifest): Finding[] {
  const { time, usage } = facts;
  const share = ({ ms, usd }: Finding): number =>
    Math.max(ms >= MIN_MS ? ms / time.activeMs : 0, usd >= MIN_USD ? usd / usage.usd : 0);
  return [...held(facts), ...failing(facts), ...doubts(facts, manifest)]
    .filter((finding) => ALWAYS.includes(finding.kind) || share(finding) >= MIN_SHARE)
    .sort((a, b) => share(b) - share(a))
    .slice(0, MAX_FINDINGS);
}

const HOLDS: Record<Hold["cause"], (on: string) => [subject: string, advice: string]> = {
  overlap: (on) => [`Overlap on ${on}`, "Narrow their writes, or give these paths the overlap policy merge."],
  lock: (on) => [`The lock ${on}`, "Take the lock only in the steps that need it."],
  slots: (on) => [`The limit of ${plural(Number(on), "slot")}`, "Raise maxConcurrency, or pass --concurrency."],
  limit: (on) => [`The maxConcurrency of ${on}`, "Raise it, if more can run at once."],
};

/** A hold cannot have cost more than the run took beyond its critical path. */
function held({ holds, time, criticalPath }: Facts): Finding[] {
  return holds.map(({ cause, on, steps, ms }) => {
    const [subject, advice] = HOLDS[cause](on);
    const text = `${subject} held ${plural(steps.length, "step")} for ${formatDuration(ms)}: ${listSome(steps, 3)}.`;
    return { kind: cause, text, advice, ms: Math.min(ms, time.activeMs - criticalPath.ms), usd: 0 };
  });
}

const FAILURES: Partial<Record<Failure["kind"], [what: string, advice: string]>> = {
  gate: ["failed a gate", "Say in the prompt what the gates check, or use smaller steps."],
  scope: ["changed files out of scope", "Widen writes, or say in the prompt what must be left alone."],
  conflict: ["conflicted with work that landed first", "Give the shared paths the overlap policy serialize."],
  timeout: ["timed out", "Raise timeout, or split the work."],
  idle: ["went silent", "Raise idleTimeout, or look in the log for what it waited on."],
  "bad-output": ["gave an answer of the wrong shape", "Simplify the output schema, or describe its fields."],
  "no-change": ["changed nothing", "Say what must change, or set allowEmpty."],
  "context-overflow": ["ran out of context", "Split the work, or pass files by path."],
  setup: ["failed in set-up", "Check workspace.setup on a clean clone."],
};

function failing({ setbacks, recoveries, steps }: Facts): Finding[] {
  const escalated = new Set(recoveries.flatMap(({ action, steps }) => (action === "escalation" ? steps : [])));
  const findings: Finding[] = [];
  const explained = new Set<Setback>();
  for (const group of grouped(setbacks, ({ role, agent, rung }) => agent && rung === 0 && `${role}\n${agent}`)) {
    const { role, agent } = group[0] as Setback;
    const tried = steps.filter(({ firstBy }) => firstBy?.role === role && firstBy?.agent === agent).length;
    const failed = new Set(group.flatMap(({ step }) => (escalated.has(step) ? [step] : []))).size;
    if (failed < 2 || failed * 2 < tried) continue;
    for (const setback of group) explained.add(setback);
    const text = `The first rung of ${role}, ${agent}, failed ${failed} of ${tried} times`;
    findings.push(priced("ladder", text, "Start the ladder one rung higher.", group));
  }
  for (const group of grouped(setbacks, (setback) => !explained.has(setback) && setback.kind)) {
    const { kind, ms, usage } = group[0] as Setback;
    if (group.length === 1 && ms < MISHAP.ms && usage.usd < MISHAP.usd) continue;
    const [what, advice] = FAILURES[kind] ?? [`failed (${kind})`, "Read why with crew logs."];
    const where = listSome([...new Set(group.map(({ step }) => step))], 3);
    findings.push(priced("failures", `${plural(group.length, "attempt")} of ${where} ${what}`, advice, group));
  }
  return findings;
}

function doubts({ recoveries, gates, ineffective, steps, behind }: Facts, { git }: Manifest): Finding[] {
  const flakes = grouped(recoveries, ({ outcome, gate }) => outcome === "recovered" && gate).map((reruns) => {
    const gate = gates.find(({ name }) => name === reruns[0]?.gate);
    const text = `Gate ${gate?.name} failed and then passed on the same files (${plural(reruns.length, "time")})`;
    const costs = gate ? [addCost(FREE, gate, reruns.length / gate.runs)] : [];
    return priced("flaky", text, "Mend the flaky check: its pass was counted.", costs);
  });
  const idle = grouped(ineffective, ({ reason }) => reason).map((group) => {
    const ids = new Set(group.map(({ step }) => step));
    const text = `Nothing came of ${listSome([...ids], 3)} (${group[0]?.reason})`;
    const costs = steps.filter(({ name }) => ids.has(name));
    return priced("ineffective", text, "Drop the step, or make its prompt agree with the others.", costs);
  });
  const text = `${git?.baseBranch ?? "The base's branch"} gained ${plural(behind ?? 0, "commit")} during the run`;
  const stale = behind ? [priced("behind", text, "Run crew merge --check to judge the two together.", [])] : [];
  return [...flakes, ...idle, ...stale];
}

function priced(kind: Finding["kind"], text: string, advice: string, costs: Cost[]): Finding {
  const { ms, usage } = costs.reduce((sum, cost) => addCost(sum, cost), FREE);
  const price = [...(ms >= MIN_MS ? [formatDuration(ms)] : []), ...(usage.usd > 0 ? [formatUsd(usage.usd)] : [])];
  return {
    kind,
    text: `${text}${price.length ? `, which cost ${price.join(" and ")}` : ""}.`,
    advice,
    ms,
    usd: usage.usd,
  };
}

/** Items without a key are left out. */
function grouped<Item>(items: Item[], keyOf: (item: Item) => string | false | undefined): Item[][] {
  return [...groupBy(items, keyOf)].flatMap(([key, group]) => (key ? [group] : []));
}
