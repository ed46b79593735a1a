import type { Histogram, Meter } from "@opentelemetry/api";
import type { Event } from "../../../model/events.ts";
import type { RunSpan } from "./spans.ts";

/** From a quick command to a long run. */
const SECONDS = [0.1, 0.5, 1, 5, 15, 30, 60, 120, 300, 600, 1200, 1800, 3600, 7200];

/** Gives the function that counts an event and the spans that it ended. Step ids are left out: they have no bound. */
export function counting(meter: Meter, workflow: string): (event: Event, ended: RunSpan[]) => void {
  const duration = (kind: RunSpan["kind"], description: string): Histogram =>
    meter.createHistogram(`crew.${kind}.duration`, {
      description,
      unit: "s",
      advice: { explicitBucketBoundaries: SECONDS },
    });
  const durations = {
    run: duration("run", "Time for which one process drove a run"),
    step: duration("step", "Time from a step's turn to its end"),
    attempt: duration("attempt", "Time of one attempt"),
    gate: duration("gate", "Time of one run of a gate"),
  };
  const retries = meter.createCounter("crew.retries", { description: "Attempts that were repeated", unit: "{retry}" });
  const deadletters = meter.createCounter("crew.deadletters", { description: "Steps that gave up", unit: "{step}" });
  const tokens = meter.createCounter("crew.tokens", { description: "Tokens that agents reported", unit: "{token}" });
  const cost = meter.createCounter("crew.cost", { description: "What agents cost", unit: "{USD}" });
  const common = { "crew.workflow": workflow };

  return (event, ended) => {
    if (event.type === "retry-scheduled" && event.cost !== "free") retries.add(1, common);
    for (const { kind, start, end = start, outcome, error, agent, usage, attributes } of ended) {
      const labels = Object.fromEntries(
        Object.entries({
          ...common,
          "crew.role": attributes["crew.role"],
          "crew.gate": attributes["crew.gate"],
          "crew.provider": agent?.provider,
          "crew.model": agent?.model,
        }).filter(([, value]) => value !== undefined),
      );
      // The real end of these spans was never recorded, so their durations would be wrong.
      if (outcome !== "unfinished" && outcome !== "interrupted" && error !== "interrupted")
        durations[kind].record((end - start) / 1000, { ...labels, "crew.outcome": outcome });
      if (outcome === "deadlettered") deadletters.add(1, { ...labels, "error.type": error });
      if (!usage) continue;
      tokens.add(usage.inputTokens, { ...labels, "crew.token.type": "input" });
      tokens.add(usage.outputTokens, { ...labels, "crew.token.type": "output" });
      cost.add(usage.usd, labels);
    }
  };
}
