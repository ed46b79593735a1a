// A job is everything that one attempt or one gate run needs, as plain JSON, so that any machine can do it.

import type { AgentTask, Session } from "./agent-call.ts";
import type { Failure, Usage } from "./failure.ts";
import type { Json } from "./json.ts";
import type { Revision, Work } from "./revision.ts";
import type { StepResult } from "./run.ts";
import type { SandboxSettings } from "./sandbox.ts";
import type { Agent, Team, Tools } from "./team.ts";
import type { ExpectedTests, TestResults } from "./test-results.ts";
import type { Overlap } from "./workflow.ts";

export type Job = AttemptJob | GateJob;

export interface JobBase {
  id: number;
  run: string;
  /** Absent under `isolation: none`. */
  checkout?: Checkout;
  /** Relative to the top of the workspace. */
  cwd: string;
  /** Laid over the environment of the machine that does the job. */
  env: Record<string, string>;
  secrets: string[];
  /** Secrets that its machine does not know, such as an input, by name. The job hides them too. */
  lent?: Record<string, string>;
  timeout: number;
}

export interface Checkout {
  revision: Revision;
  /** The commit that the run started from. */
  base?: string;
  /** Commits, oldest first. What has changed since each is dated later than the other files. By default, `base`. */
  since?: string[];
  setup?: string | false;
  /** Globs of the files that decide what `setup` makes. */
  setupInputs?: string[];
  setupEnv: Record<string, string>;
  /** As in the manifest. */
  projects?: string[];
  /** Absent means those that `.worktreeinclude` lists, on the machine that does the job. */
  copy?: string[];
  keep: string[];
  /** Absent means a sandbox with no further access. Whoever does the job decides whether there is one. */
  sandbox?: SandboxSettings | false;
  /** Commits that hold ignored files from other steps. */
  artifacts: string[];
  /** The workspace's set-up must have been made from nothing for exactly this tree, with no `keep` caches. */
  fresh?: true;
  /** As `fresh`, but `keep` caches may stay. */
  rebuilt?: true;
}

export interface CommandAction {
  kind: "command";
  script: string;
  display: string;
  idleTimeout?: number;
}

export interface AgentAction extends Tools {
  kind: "agent";
  agent: Agent;
  script?: Json;
  access: "read" | "write";
  shell: boolean;
  /** It has a shell too if the machine that does the job confines it. */
  sandboxedShell?: true;
  instructions: string;
  goal: string;
  /** What people have said since the goal was given, as a section of the prompt. */
  words: string;
  /** An earlier attempt's, and what has happened since. The job's prompt is whole without it. */
  conversation?: { session: Session; news: string };
  idleTimeout: number;
  maxUsd?: number;
}

export interface AttemptJob extends JobBase {
  kind: "attempt";
  /** `adopt` runs nothing: it moves finished work onto the tip. Work `byHand` has yet to be held against its scope. */
  action: CommandAction | AgentAction | { kind: "adopt"; byHand?: { summary: string } };
  /** More than one when steps are coalesced. */
  tasks: Task[];
  /** Runs on the attempt's files before they become its commit. */
  format?: CommandAction;
  /** Keeps whatever the attempt changed, even if crew dies. */
  ref: string;
  definitionFiles: string[];
}

export interface Task extends AgentTask {
  /** Keeps this task's share of the changes. The job's own ref unless steps are coalesced. */
  ref: string;
  briefing: Briefing;
  /** The summary of the earlier work in `carry`, which the attempt's own is added to. */
  reported?: string;
  message?: string;
  /** Set where `message` is still a template, because it reads the result of its own `step`. `value` is all else that it reads. */
  messageReads?: { step: string; value: Json };
  /** The `writes` of enclosing steps. A changed path must match each. */
  bounds: string[][];
  /** The part of `writes` that the workflow's author wrote, and no agent. */
  authored: string[];
  protect: string[];
  /** The command gates that a change must not weaken. */
  checks: { command: string; cwd: string }[];
  mustChange: boolean;
  /** Earlier work to go on from. */
  carry?: Work;
  /** Paths whose changes in `carry` are taken back first. */
  undo?: string[];
  artifacts: string[];
  plan?: { roles?: string[]; maxTasks: number; writes: string[]; team: Team; overlap: Overlap };
}

/** What crew adds to a step's prompt. */
export interface Briefing {
  /** Sections on other steps, which the step's siblings may share. */
  context: string[];
  /** Its scope and its earlier attempts. */
  own: string;
  /** It is one of a list's items, whose prompts come from one template. */
  repeated?: true;
}

export interface ReviewAction extends AgentAction {
  prompt: string;
  turn: number;
  /** What this gate held against the work when it last judged it. */
  earlier?: { findings: string; sameFiles: boolean };
  /** Command gates that passed on the same files, each with the full path of its log. */
  checks: { name: string; log: string }[];
  /** For a judge: the changes since `diffBase` among which it chooses. */
  choices?: { label: string; commit: string }[];
}

export interface CheckAction extends CommandAction {
  inconclusive: number[];
  /** Where the command writes JUnit XML or TAP: a path or glob, relative to its `cwd`. `false` reads no results. */
  report?: string | false;
  /** The gate's own, which add to those of its checkout. */
  sandbox?: SandboxSettings | false;
  /** Asks for the names of the tests that pass. */
  listTests?: boolean;
  expected?: ExpectedTests;
}

export interface GateJob extends JobBase {
  kind: "gate";
  name: string;
  action: CheckAction | ReviewAction;
  /** An agent gate judges the changes since this commit. */
  diffBase?: string;
  /** No other command gate of this repository may run beside it. */
  alone?: true;
  /** Nor may a command step or an agent with a shell. */
  quiet?: true;
  /** For a step's gate, whose changes to the step's files join the step's commit. */
  mend?: Mend;
  /** If it edits files, it runs again with `mend`, so it is too early to call those edits dropped. */
  mendsLater?: true;
  /** Its tree was made for an experiment, so what it changes there is nobody's concern. */
  experiment?: true;
}

/** What a step's changes are held to. */
export type Limits = Pick<Task, "writes" | "bounds" | "authored" | "protect" | "checks">;

export interface Mend extends Limits {
  /** The checkout's commit, which is kept under `ref`. */
  work: Work;
  ref: string;
  definitionFiles: string[];
  /** Files whose changes never join the work. */
  except?: string[];
}

export interface Mended {
  work: Work;
  ref: string;
  /** The files whose changes joined the work. */
  paths: string[];
}

export type TaskResult = {
  step: string;
  /** Present when files changed, whatever the outcome. */
  work?: Work;
  ref?: string;
  paths?: string[];
} & (
  | { outcome: "done"; result: StepResult; artifacts?: string }
  /** A yes grants the globs that it `wants`. */
  | { outcome: "question"; question: string; wants?: string[]; artifacts?: string }
  | { outcome: "failed"; failure: Failure; summary?: string /** The work left its scope. */; unsafe?: boolean }
);

export interface AttemptResult {
  kind: "attempt";
  tasks: TaskResult[];
  usage?: Usage;
  worker?: string;
  /** Of an agent: whether it had the sandbox. */
  confined?: boolean;
  session?: Session;
}

export type Verdict = "pass" | "fail" | "inconclusive";

export type GateResult = { kind: "gate"; usage?: Usage; worker?: string; confined?: boolean } & (
  | {
      verdict: Verdict;
      reason: string;
      /** The failing tests, the log's excerpt, or an agent's findings. */
      detail: string;
      /** Absent when no report was found. */
      tests?: TestResults;
      /** Its workspace was what `Checkout.fresh` asks for, asked or not. Always so under `isolation: none`. */
      fresh?: boolean;
      /** Its workspace held what set-up had built from other files. */
      stale?: true;
      /** Of a command gate: no other overlapped any moment of its command, asked or not, and it was not `disturbed`. */
      alone?: boolean;
      /** A command step or an agent with a shell was running at some moment of its command. */
      disturbed?: true;
      /** The gate's timeout ended it. */
      timedOut?: true;
      mended?: Mended;
      /** The label that a judge chose. */
      choice?: string;
      /** It changed tracked files, and was not asked to mend any. */
      edits?: true;
      /** Which ones, up to a limit. Only when the job's action has `listTests`, as on the base. */
      rewritten?: string[];
    }
  /** The gate was interrupted, or its agent gave no valid answer. */
  | { verdict?: undefined; failure: Failure }
);

export type JobResult = AttemptResult | GateResult;

export interface JobControl {
  /** The run's folder, where the job finds and leaves the files of RUN_FILES. */
  folder: string;
  signal: AbortSignal;
  activity(text: string): void;
  /** All that the job has spent so far, which counts however it ends. */
  spent(usage: Usage): void;
  /** Something that a person should hear of, whatever the job's result. */
  notice?(message: string): void;
  /** For a job that leaves this process: a value as JSON with the run's secrets sealed, and such JSON restored. */
  seal?(value: unknown): string;
  unseal?(json: string): string;
  /** The worker that now has the job, or none if it waits for one again. */
  placed?(worker: string | undefined): void;
}

/** Jobs may soon ask for this many workspaces at once. */
export interface Preparation {
  checkout: Checkout;
  count: number;
}

/** Where jobs are done: on this machine or on workers. */
export interface Executor {
  /** The agent CLIs that are there, in order of preference. */
  providers(): string[];
  /** Resolves only when nothing of the job is running any more. */
  run(job: Job, control: JobControl): Promise<JobResult>;
  /** Starts setting workspaces up, which `close` ends. Nothing is reported. `secrets` are as in a job. */
  prepare?(preparation: Preparation, secrets: string[]): void;
  /** Takes up a job that an earlier owner of the run started. Undefined if it is lost. */
  recover(job: number, control: JobControl): Promise<JobResult | undefined>;
  close(): Promise<void>;
}
