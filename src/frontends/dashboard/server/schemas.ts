// The shapes of requests. Whether one makes sense for its run is for the engine to say.
import { z } from "zod";
import { UserError } from "../../../model/errors.ts";
import type { Action, Launch } from "../../../views/dashboard/protocol.ts";

const text = z.string();
const optional = text.optional();
const amount = z.number().positive().optional();
const flag = z.boolean().optional();
const position = z.coerce.number().int().nonnegative();

export const ACTION: z.ZodType<Action> = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("approve"), hash: text }),
  z.strictObject({ kind: z.literal("edit-plan"), hash: optional, step: optional, plan: z.json() }),
  z.strictObject({ kind: z.literal("request-changes"), hash: text, step: optional, text }),
  z.strictObject({ kind: z.literal("reject"), hash: optional, reason: optional }),
  z.strictObject({ kind: z.literal(["lift-rejection", "pause"]) }),
  z.strictObject({ kind: z.literal(["answer", "send"]), step: text, text }),
  z.strictObject({ kind: z.literal(["retry", "cancel"]), step: optional }),
  z.strictObject({ kind: z.literal("resume"), usd: amount, tokens: amount }),
  z.strictObject({ kind: z.literal("prioritize"), step: text }),
  z.strictObject({ kind: z.literal("add"), yaml: text }),
  z.strictObject({ kind: z.literal("revise"), text }),
  z.strictObject({
    kind: z.literal("merge"),
    check: z.boolean(),
    into: optional,
    strategy: z.enum(["merge", "squash", "rebase"]).optional(),
    message: optional,
  }),
]);

export const LAUNCH: z.ZodType<Launch> = z.strictObject({
  workflow: text,
  inputs: z.record(text, text),
  agent: optional,
  concurrency: z.number().int().positive().optional(),
  base: optional,
  includeDirty: flag,
  allowRedBase: flag,
  approve: flag,
});

export const RANGE = z.object({ job: position, from: position.optional(), before: position.optional() });
export const CHANGES = z.object({ step: optional, job: position.optional(), path: optional });

export async function parseBody<T>(schema: z.ZodType<T>, request: { json(): Promise<unknown> }): Promise<T> {
  const body = await request.json().catch(() => {
    throw new UserError("the request's body is not JSON");
  });
  return parse(schema, body);
}

export function parse<T>(schema: z.ZodType<T>, value: unknown): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw new UserError(`the request is not valid:\n${z.prettifyError(result.error)}`);
}
