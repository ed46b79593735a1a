import { existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { AgentCall } from "../../model/agent-call.ts";
import { withoutCredentials } from "../../secrets/credentials.ts";

/** The credential variables that a provider needs to reach its model. */
export interface OwnCredentials {
  names: RegExp[];
  /** The user's own configuration of the CLI, where a custom provider names the variable that holds its key. */
  config?: string;
}

export const AWS = /^AWS_/;
export const GOOGLE_CLOUD = /^GOOGLE_(APPLICATION_CREDENTIALS|CLOUD_\w+)$/;
const MODEL_VENDORS =
  /^(ANTHROPIC|OPENAI|AZURE|AZURE_OPENAI|GEMINI|GOOGLE|GOOGLE_GENERATIVE_AI|DEEPSEEK|GROQ|CEREBRAS|XAI|FIREWORKS|TOGETHER|OPENROUTER|AI_GATEWAY|ZAI|ZHIPU|MISTRAL|MINIMAX|MOONSHOT|KIMI|OPENCODE)_(API_KEY|OAUTH_TOKEN)$/;
/** These keys give access to more than models, so only an agent whose `model` names the vendor gets them. */
const BROAD_KEYS: Record<string, RegExp> = {
  "amazon-bedrock": AWS,
  "google-vertex": GOOGLE_CLOUD,
  "github-copilot": /^(COPILOT_GITHUB|GITHUB|GH)_TOKEN$/,
  huggingface: /^HF_TOKEN$/,
  cloudflare: /^CLOUDFLARE_/,
};

/** crew's environment without credentials, bar the provider's own, under what the workflow and the agent name. */
export function agentEnvironment(call: AgentCall, own: OwnCredentials = { names: [] }): Record<string, string> {
  const mentioned = new Set(own.config?.match(/\w+/g));
  const kept = Object.entries(call.inherited).filter(
    ([name]) => mentioned.has(name) || own.names.some((pattern) => pattern.test(name)),
  );
  return {
    ...withoutCredentials(call.inherited, call.secrets),
    ...Object.fromEntries(kept),
    ...call.env,
    ...call.agent.env,
  };
}

/** For a CLI that can talk to any vendor, and names its models vendor/model. */
export function vendorKeys(model = ""): RegExp[] {
  return [
    MODEL_VENDORS,
    ...Object.entries(BROAD_KEYS).flatMap(([vendor, keys]) => (model.startsWith(vendor) ? keys : [])),
  ];
}

/** The folders in which the clouds among these credentials keep their logins. */
export function cloudLogins(names: RegExp[], env: Record<string, string>): string[] {
  return [
    ...(names.includes(AWS) ? [homeFile(env, ".aws")] : []),
    ...(names.includes(GOOGLE_CLOUD) ? [env.CLOUDSDK_CONFIG ?? homeFile(env, ".config/gcloud")] : []),
  ];
}

export function homeFile(env: Record<string, string>, path: string): string {
  return join(env.HOME ?? homedir(), path);
}

export function readIfThere(file: string | undefined): string {
  return file && existsSync(file) ? readFileSync(file, "utf8") : "";
}
