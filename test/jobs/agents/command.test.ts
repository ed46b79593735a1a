import { expect, test } from "vitest";
import { registeredProviders, registerProvider } from "../../../src/jobs/agents/registry.ts";
import { project } from "../../support/project.ts";
import { call } from "./call.ts";

const sh = (line, more = {}, agent = {}) => {
  const p = project({}, { git: false });
  Object.assign(p.env, { DEPLOY_TOKEN: "withheld", ANTHROPIC_API_KEY: "withheld" });
  return call(p, { provider: "command", command: ["sh", "-c", line], ...agent }, more);
};

test("gets the role and a 10 MB prompt on stdin, its tasks in a file, and its args", async () => {
  const more = { prompt: "é".repeat(5_000_000), instructions: "Role" };
  const { text } = await sh('wc -c; cat "$CREW_TASKS"; echo " $0"', more, { args: ["arg"] });
  expect(text.trim()).toBe('10000006\n[{"id":"work","prompt":"Do work.","writes":["**"]}] arg');
});

test("gets only the credentials that are named for it", async () => {
  const { text } = await sh("env", { env: { STEP_TOKEN: "named" } }, { env: { MY_API_KEY: "named" } });
  expect(text).not.toContain("withheld");
  expect(text.match(/=named/g)).toHaveLength(2);
});

test("its usage counts when it fails too, but never below zero", async () => {
  const outcome = await sh(`echo '{"usage":{"inputTokens":-5,"outputTokens":2,"usd":0.5}}'; echo broke >&2; exit 3`);
  expect(outcome.failure).toMatchObject({ kind: "crash", message: "the agent exited with code 3: broke" });
  expect(outcome.usage).toEqual({ inputTokens: 0, outputTokens: 2, usd: 0.5 });
});

test("tokens without dollars do not pass under a dollar budget", async () => {
  const reports = (usage, more, agent) => sh(`echo '{"usage":{"inputTokens":9${usage}}}'`, more, agent);
  const budget = { maxUsd: 1 };
  expect(await reports("", budget)).toMatchObject({ failure: { kind: "unavailable" }, usage: { inputTokens: 9 } });
  const counted = [reports(""), reports(',"usd":0', budget), reports("", budget, { price: { input: 1, output: 1 } })];
  expect((await Promise.all(counted)).map(({ ok }) => ok)).toEqual([true, true, true]);
});

test("of an output too long to hold, the end is kept and says so", async () => {
  const { text } = await sh("yes 0123456789 | head -c 40000000; echo END", { log() {} });
  expect(text).toMatch(/^\[The first \d+ bytes are only in the log.\]\n\d*\n/);
  expect(text.slice(-22)).toBe("0123456789\n0123456END\n");
});

test("a result too large to hold is not taken for plain text", async () => {
  const line = `printf '{"results":[{"status":"failed","summary":"'; yes | tr -d '\\n' | head -c 17000000; echo '"}]}'`;
  expect((await sh(line, { log() {} })).failure.kind).toBe("bad-output");
});

test("each way to be stopped has its kind", async () => {
  const stop = new AbortController();
  const outcomes = await Promise.all([
    sh("while :; do echo busy; sleep 0.05; done", { timeout: 200 }),
    sh("sleep 600", { idleTimeout: 100 }),
    sh("echo started; sleep 600", { signal: stop.signal, activity: () => stop.abort() }),
    sh("", {}, { command: ["no-such-agent"] }),
  ]);
  expect(outcomes.map(({ failure }) => failure.kind)).toEqual(["timeout", "idle", "interrupted", "unavailable"]);
});

test("a registered provider is called, and what it throws is a failure", async () => {
  registerProvider("mine", () => Promise.reject(new Error("No luck.")));
  expect(registeredProviders()).toContain("mine");
  expect((await sh("", {}, { provider: "mine" })).failure).toEqual({ kind: "crash", message: "No luck." });
  expect(() => registerProvider("claude", () => Promise.reject())).toThrow("built-in");
});
