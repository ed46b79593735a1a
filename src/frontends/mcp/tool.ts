// What every tool shares: strict arguments, a bounded result, and faults as text that says what to do.
import type { CallToolResult, McpServer } from "@modelcontextprotocol/server";
import { z } from "zod";
import { hintOf, messageOf } from "../../model/errors.ts";
import { clip } from "../../model/text.ts";
import { bounded, MAX_RESULT } from "./bounded.ts";

export type AddTool = <Shape extends z.ZodRawShape>(
  name: string,
  about: { description: string; input: Shape; readOnly?: boolean },
  act: (args: z.infer<z.ZodObject<Shape>>, signal: AbortSignal) => object | string | Promise<object | string>,
) => void;

/** The decisions that whoever set up the server has handed over. */
export interface Allowed {
  allowApprove?: boolean;
  allowAdd?: boolean;
  allowBudget?: boolean;
  allowMerge?: boolean;
}

export const RUN = z.string().min(1).describe('A run\'s id, the start or end of it, or "latest"');

export function toolsOn(server: McpServer): AddTool {
  return (name, { description, input, readOnly = false }, act) => {
    const inputSchema: z.ZodObject = z.strictObject(input);
    const config = { description, inputSchema, annotations: { readOnlyHint: readOnly, openWorldHint: !readOnly } };
    server.registerTool(name, config, async (args, { mcpReq }): Promise<CallToolResult> => {
      try {
        const result = await act(args as Parameters<typeof act>[0], mcpReq.signal);
        if (typeof result === "string") return textual(result);
        const structuredContent = bounded(result);
        return { ...textual(JSON.stringify(structuredContent)), structuredContent };
      } catch (error) {
        const hint = hintOf(error);
        return { ...textual(messageOf(error) + (hint ? `\nhint: ${hint}` : "")), isError: true };
      }
    });
  };
}

function textual(text: string): CallToolResult {
  return { content: [{ type: "text", text: clip(text, MAX_RESULT) }] };
}
