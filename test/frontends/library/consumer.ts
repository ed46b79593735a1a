// A user's program. library.test.ts compiles and runs it outside the checkout.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { DefinitionError, type Event, lint, load, open, plan, registerProvider, run, UserError } from "crew";

const cwd = process.argv[2];
const seen: Record<string, unknown> = {};
const stop = new AbortController();

try {
  load("greet.yaml", { cwd });
} catch (error) {
  if (error instanceof DefinitionError) seen.unregistered = error.diagnostics.map(({ rule }) => rule);
}

registerProvider("mine", async ({ cwd, tasks, model, env, signal }) => {
  const [{ id, prompt }] = tasks;
  if (id === "greet") {
    writeFileSync(join(cwd, "greeting.txt"), `${prompt} ${model} ${env.SOME_TOKEN}`);
    return { text: "Greeted.", usage: { usd: 0.5 } };
  }
  if (id === "throws") throw new Error("no luck");
  if (id === "refuses") return { failure: { kind: "failed", message: "not today" } };
  const stopped = new Promise((resolve) => signal.addEventListener("abort", resolve));
  if (id === "stopped") stop.abort();
  await stopped;
  return "Too late to count.";
});

const definition = load("greet.yaml", { cwd });
seen.lint = lint(["greet.yaml"], { cwd }).ok;
seen.waves = plan(definition).waves;
seen.missing = await run(definition, { cwd }).catch((error) => error instanceof UserError && error.message);

const active = await run(definition, { cwd, inputs: { word: "Hello" }, wait: true });
const types: Event["type"][] = [];
for await (const event of active.events) {
  types.push(event.type);
  if (event.type === "step-opened" && event.question)
    await active.steer({ kind: "answer", step: event.step, text: "Ada" });
}
seen.ends = [types[0], types.at(-1)];
seen.greeted = await active.result;
// @ts-expect-error: the types are real, and so is the check behind them.
seen.refused = await active.steer({ kind: "explode" }).catch((error) => error.message);

seen.troubled = (await (await run("troubles.yaml", { cwd })).result).steps.map(({ error }) => error);

const stopped = await (await run("stopped.yaml", { cwd, signal: stop.signal })).result;
const again = (await open(stopped.run, { cwd })).resume({ signal: AbortSignal.abort() });
seen.stopped = [stopped.status, (await again.result).status, again.status().live];
console.log(JSON.stringify(seen));
