import type { AgentCall } from "../../model/agent-call.ts";
import type { Failure } from "../../model/failure.ts";
import type { JsonObject } from "../../model/json.ts";
import { type Adapter, flag, type Launch, notACommand, scratchFile } from "../adapter.ts";
import { classify } from "../classify.ts";
import { amount, contentText, object, objects, text } from "../fields.ts";
import type { Transcript } from "../transcript.ts";

export const claude: Adapter = {
  credentials: () => /^(ANTHROPIC|CLAUDE)_/,
  login: "Run `claude auth login`, or set a valid ANTHROPIC_API_KEY.",
  launch,
  reader,
};

function launch(call: AgentCall): Launch {
  const writes = call.access === "write";
  const tools = ["Read", "Grep", "Glob", ...(writes ? ["Edit", "Write", "NotebookEdit"] : [])];
  return {
    args: [
      ...["-p", "--output-format", "stream-json", "--verbose", "--include-partial-messages"],
      "--no-session-persistence",
      ...["--setting-sources", "user", "--strict-mcp-config"],
      ...["--permission-mode", writes ? "acceptEdits" : "dontAsk"],
      ...["--tools", [...tools, ...(call.shell ? ["Bash"] : [])].join(",")],
      ...(call.shell ? ["--allowedTools", "Bash"] : []),
      ...["--add-dir", call.root, "--add-dir", call.scratch],
      ...flag("--model", call.agent.model),
      ...flag("--max-budget-usd", call.maxUsd),
      ...(call.instructions ? ["--append-system-prompt-file", scratchFile(call, "role.md", call.instructions)] : []),
      ...call.agent.args,
    ],
    stdin: notACommand(call.prompt),
    env: { CLAUDE_CODE_MAX_RETRIES: "2", CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: "1" },
    enforcedEnv: { CLAUDE_CODE_DISABLE_FILE_MENTIONS: "1" },
  };
}

function reader(transcript: Transcript): (event: JsonObject) => void {
  let resetsAt = 0;
  return (event) => {
    const message = object(event.message);
    if (event.type === "assistant" && message.model !== "<synthetic>") {
      for (const block of objects(message.content)) {
        if (block.type === "text") transcript.said(text(block.text));
        if (block.type === "tool_use") transcript.usedTool(text(block.name), block.input);
      }
    } else if (event.type === "user") {
      for (const block of objects(message.content)) transcript.toolAnswered(contentText(block.content));
    } else if (event.type === "system" && event.subtype === "api_retry") {
      transcript.retrying(classify(`${event.error_status ?? ""} ${text(event.error)}`, amount(event.error_status)));
    } else if (event.type === "rate_limit_event") {
      const limit = object(event.rate_limit_info);
      resetsAt = limit.status === "rejected" ? amount(limit.resetsAt) * 1000 : 0;
    } else if (event.type === "result") {
      const usage = object(event.usage);
      transcript.usage = {
        inputTokens: amount(usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens),
        outputTokens: amount(usage.output_tokens),
        usd: amount(event.total_cost_usd),
      };
      for (const denial of objects(event.permission_denials))
        transcript.denied(text(denial.tool_name), denial.tool_input);
      if (event.is_error === false) transcript.finish(text(event.result));
      else transcript.fail(failureOf(event, resetsAt));
    }
  };
}

function failureOf(result: JsonObject, resetsAt: number): Failure {
  if (result.subtype === "error_max_budget_usd") {
    return { kind: "budget", message: "claude stopped at what was left of the budget." };
  }
  const errors = Array.isArray(result.errors) ? result.errors.map(text).join(" ") : "";
  const failure = classify(text(result.result) || errors || text(result.subtype), amount(result.api_error_status));
  const limited = failure.kind === "quota" || failure.kind === "rate-limit";
  return limited && resetsAt ? { ...failure, kind: "quota", retryAt: resetsAt } : failure;
}
