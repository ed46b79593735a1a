import { expect, test } from "vitest";
import { flow } from "../../support/flow.ts";
import { receiver } from "../../support/receiver.ts";
import { rig } from "../../support/rig.ts";

const JSON_PROTOCOL = { OTEL_EXPORTER_OTLP_PROTOCOL: "http/json" };
const attributesOf = ({ attributes }) =>
  Object.fromEntries(attributes.map(({ key, value }) => [key, Object.values(value)[0]]));
const spansOf = ({ bodies }) =>
  bodies("/v1/traces").flatMap(({ resourceSpans }) => resourceSpans[0].scopeSpans[0].spans);

/** Each span by its path from the root, which also proves that every parent exists. */
function pathsOf(spans) {
  const byId = new Map(spans.map((span) => [span.spanId, span]));
  expect(byId.size).toBe(spans.length);
  expect(spans.filter(({ parentSpanId }) => !parentSpanId)).toHaveLength(1);
  for (const span of spans) {
    expect(span.traceId).toBe(spans[0].traceId);
    expect(`${span.traceId} ${span.spanId}`).toMatch(/^[0-9a-f]{32} [0-9a-f]{16}$/);
    expect(BigInt(span.endTimeUnixNano)).toBeGreaterThanOrEqual(BigInt(span.startTimeUnixNano));
  }
  const path = ({ parentSpanId, name }) => (parentSpanId ? `${path(byId.get(parentSpanId))} > ${name}` : name);
  return spans.map((span) => `${path(span)}: ${attributesOf(span)["crew.outcome"]}`).sort();
}

test("a run is one trace across a resume, with metrics, and with none of its text", async () => {
  const collector = await receiver();
  const env = {
    ...JSON_PROTOCOL,
    OTEL_EXPORTER_OTLP_ENDPOINT: collector.url,
    OTEL_EXPORTER_OTLP_HEADERS: "x-team=private-header",
    OTEL_SERVICE_NAME: "nightly",
  };
  const usage = { inputTokens: 10, outputTokens: 5, usd: 0.25 };
  const f = flow(
    {
      gates: { check: "test -z $OTEL_EXPORTER_OTLP_HEADERS && grep good a.txt" },
      steps: [
        { id: "group", steps: [{ id: "a", role: "writer", prompt: "private-prompt", gates: "check" }] },
        { id: "q", ask: "private-question" },
        { id: "bad", dependsOn: "q", optional: true, run: "echo private-log; exit 1" },
      ],
    },
    {
      script: {
        "group/a": ["bad", "good"].map((text) => ({ write: { "a.txt": text }, summary: "private-summary", usage })),
      },
    },
  );
  expect((await f.run([], { env })).code).toBe(3);
  expect((await f.crew(["answer", "q", "private-answer"], { env })).code).toBe(0);

  const spans = spansOf(collector);
  expect(pathsOf(spans)).toEqual([
    "run test > resume test > step bad > attempt bad: failed",
    "run test > resume test > step bad: deadlettered",
    "run test > resume test > step q: done",
    "run test > resume test: succeeded",
    "run test > step group > step group/a > attempt group/a: done",
    "run test > step group > step group/a > attempt group/a: done",
    "run test > step group > step group/a > gate check: fail",
    "run test > step group > step group/a > gate check: fail",
    "run test > step group > step group/a > gate check: pass",
    "run test > step group > step group/a: done",
    "run test > step group: done",
    "run test > step q: unfinished",
    "run test: waiting",
  ]);
  expect(spans.filter(({ status }) => status.code === 2).map(({ name }) => name)).toEqual([
    "gate check",
    "gate check",
    "attempt bad",
    "step bad",
  ]);

  const exports = collector.bodies("/v1/metrics").map(({ resourceMetrics }) => resourceMetrics[0]);
  expect(attributesOf(exports[0].resource)["service.name"]).toBe("nightly");
  const totals = {};
  for (const { name, sum, histogram } of exports.flatMap(({ scopeMetrics }) => scopeMetrics[0].metrics))
    for (const point of (sum ?? histogram).dataPoints)
      totals[name] = (totals[name] ?? 0) + (point.count ?? point.asDouble);
  expect(totals).toEqual({
    "crew.run.duration": 2,
    "crew.step.duration": 4,
    "crew.attempt.duration": 3,
    "crew.gate.duration": 3,
    "crew.retries": 1,
    "crew.deadletters": 1,
    "crew.tokens": 30,
    "crew.cost": 0.5,
  });
  for (const { text, headers } of collector.requests) {
    expect(text).not.toContain("private-");
    expect(headers["x-team"]).toBe("private-header");
  }
});

test("a resume closes the spans that a killed process left open", async () => {
  const collector = await receiver();
  const env = { ...JSON_PROTOCOL, OTEL_EXPORTER_OTLP_TRACES_ENDPOINT: `${collector.url}/v1/traces` };
  const r = rig();
  const f = flow({ workspace: { isolation: "none" }, steps: [{ id: "a", run: r.command }] }, { git: false });
  const first = f.start(["run", "flow.yaml"], { env });
  await r.started("a");
  first.child.kill("SIGKILL");
  await first.done;
  const resumed = f.crew(["resume"], { env });
  (await r.started("a")).succeed();
  expect((await resumed).code).toBe(0);
  expect(pathsOf(spansOf(collector))).toEqual([
    "run test > resume test > step a > attempt a: done",
    "run test > resume test > step a: done",
    "run test > resume test: succeeded",
    "run test > step a > attempt a: failed",
    "run test > step a: unfinished",
    "run test: interrupted",
  ]);
  expect(collector.bodies("/v1/metrics")).toEqual([]);
});

test("the standard variables choose what is sent, and a collector that never finishes its answer costs only a warning", async () => {
  const slow = await receiver((response) => {
    const drip = setInterval(() => response.write("."), 20);
    response.on("close", () => clearInterval(drip));
  });
  const f = flow({ workspace: { isolation: "none" }, steps: [{ id: "a", run: "true" }] }, { git: false });
  const run = (env) => f.run([], { env: { OTEL_EXPORTER_OTLP_ENDPOINT: slow.url, ...env } });
  await run({ OTEL_SDK_DISABLED: "true" });
  await run({ OTEL_TRACES_SAMPLER: "always_off", OTEL_METRICS_EXPORTER: "none" });
  expect((await run({ OTEL_EXPORTER_OTLP_PROTOCOL: "grpc" })).stderr).toContain('not the OTLP protocol "grpc"');
  expect(slow.requests).toEqual([]);

  const { code, stderr } = await run({ OTEL_METRICS_EXPORTER: "none" });
  expect(code).toBe(0);
  expect(stderr).toContain("did not answer in time");
  expect(slow.requests).toMatchObject([{ path: "/v1/traces", headers: { "content-type": "application/x-protobuf" } }]);
});
