import { resolve } from "node:path";
import { createRun } from "../runs/create/create.ts";
import { loadScript } from "../runs/load/script.ts";
import { resolveRun } from "../runs/store/resolve-run.ts";
import type { Site } from "../runs/store/site.ts";
import { bindInputs } from "../workflow/definition/inputs.ts";
import { checkedConcurrency, type Definition, load } from "./definitions.ts";
import type { StartOptions } from "./runs.ts";

/** Stores a new run from values that a program gives, as `crew run` does from flags. */
export async function prepareRun(
  site: Site,
  source: string | Definition,
  options: StartOptions,
): Promise<{ id: string; notices: string[] }> {
  const { workflow, files, notice } = typeof source === "string" ? load(source, site) : source;
  const { inputs = {}, concurrency, script, reuse, agent, base, includeDirty, allowRedBase, approve } = options;
  const { id, notices } = await createRun(site, {
    workflow,
    files,
    agent,
    base,
    includeDirty,
    allowRedBase,
    approve,
    inputs: bindInputs(workflow.inputs, inputs, '"inputs"'),
    concurrency: checkedConcurrency(concurrency),
    script: script === undefined ? undefined : loadScript(resolve(site.cwd, script)),
    reuse: reuse === undefined ? undefined : resolveRun(site, reuse),
  });
  return { id, notices: notice ? [notice, ...notices] : notices };
}
