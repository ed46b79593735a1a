// The package's public entry, over the functions that the commands call.
export type { Diagnostic } from "../model/diagnostic.ts";
export { UserError } from "../model/errors.ts";
export type { Event } from "../model/events.ts";
export type { Failure, Usage } from "../model/failure.ts";
export type { Json, JsonObject } from "../model/json.ts";
export type { Workflow } from "../model/workflow.ts";
export type { PlanView } from "../views/plan.ts";
export type { RunView } from "../views/run.ts";
export type { StepView } from "../views/step.ts";
export {
  type Definition,
  DefinitionError,
  type LintResult,
  lint,
  load,
  type PlanOptions,
  plan,
} from "./definitions.ts";
export { type Provider, type ProviderCall, type ProviderReply, registerProvider } from "./provider.ts";
export {
  type ActiveRun,
  type ContinueOptions,
  open,
  type Place,
  type Run,
  type RunOptions,
  run,
  type Steering,
} from "./runs.ts";
