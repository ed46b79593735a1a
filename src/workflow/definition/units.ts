// The loaded model side by side with what was written and where, which is what lint rules need.
import type { Team } from "../../model/team.ts";
import type { Step, Workflow } from "../../model/workflow.ts";
import type { Root as WrittenTeam } from "./generated/team.js";
import type { Step as WrittenStep, Root as WrittenWorkflow } from "./generated/workflow.js";
import type { Place } from "./place.ts";

export interface TeamUnit {
  team: Team;
  written: WrittenTeam;
  place: Place;
  /** Written inside a workflow, and so shared with no other. */
  inline: boolean;
}

export interface WorkflowUnit {
  workflow: Workflow;
  written: WrittenWorkflow;
  place: Place;
  /** Undefined too when the team that it names could not be read. */
  team?: TeamUnit;
  steps: StepUnit[];
  /** Where each agent gate's prompt is written. */
  gatePrompts: Map<string, Place>;
  extent: Extent;
}

export interface StepUnit {
  step: Step;
  written: WrittenStep;
  place: Place;
  /** In the workflow, or in a prompt file. */
  prompt?: Place;
  parent?: StepUnit;
  children: StepUnit[];
  included?: WorkflowUnit;
  /** What the step does could not be read, so `step` is an empty list in its place. */
  broken: boolean;
}

/** How large a workflow is once everything that can be expanded before a run has been. */
export interface Extent {
  steps: number;
  bytes: number;
  /** Levels of `uses` below it. */
  depth: number;
}
