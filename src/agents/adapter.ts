import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { AgentCall } from "../model/agent-call.ts";
import type { JsonObject } from "../model/json.ts";
import type { Transcript } from "./transcript.ts";

/** All that differs between agent CLIs. */
export interface Adapter {
  /** The names of the credential variables that are this provider's own. */
  credentials(call: AgentCall): RegExp;
  /** What to do about a refused key. */
  login: string;
  /** `env` is what the CLI will see, before the launch adds to it. */
  launch(call: AgentCall, env: Record<string, string>): Launch;
  /** A reader for one run's events, which ignores those it does not know. */
  reader(transcript: Transcript): (event: JsonObject) => void;
}

export interface Launch {
  args: string[];
  stdin: string;
  /** Defaults, which the environment overrides. */
  env?: Record<string, string>;
  /** Settings that access depends on, which nothing overrides. */
  enforcedEnv?: Record<string, string>;
}

export function scratchFile(call: AgentCall, name: string, content: string): string {
  const file = join(call.scratch, name);
  writeFileSync(file, content);
  return file;
}

/** For a program that has no separate place for a role. */
export function promptWithInstructions(call: AgentCall): string {
  return call.instructions ? `${call.instructions}\n\n${call.prompt}` : call.prompt;
}

/** CLIs take a prompt that starts with / or ! for one of their own commands. */
export function notACommand(prompt: string): string {
  return /^\s*[/!]/.test(prompt) ? `Your task:\n\n${prompt}` : prompt;
}

export function flag(name: string, value: string | number | undefined): string[] {
  return value === undefined ? [] : [name, String(value)];
}
