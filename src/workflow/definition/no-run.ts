import type { Context } from "./expression/index.ts";

/** The context of an expression that is worked out before there is a run. */
export const NO_RUN: Context = {
  inputs: {},
  step: () => undefined,
  env: {},
  run: { id: "", base: null, branch: null, diff: null },
};
