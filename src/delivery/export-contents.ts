import { z } from "zod";
import { UserError } from "../model/errors.ts";
import { OBJECT_ID } from "../model/revision.ts";
import { RUN_FORMAT, runRefs } from "../model/run.ts";
import { RUN_ID } from "../runs/journal/store.ts";

export const CONTENTS = "crew-export.json";
export const PACK = "commits.pack";
export const LFS = "lfs/";

/** What jobs leave in a run's folder. Files that crew writes on demand are written again from the journal. */
export const JOB_FILE: RegExp = /^(logs\/\d{1,9}\.log|prompts\/\d{1,9}\.md|files\/whole-\d{1,9}-\d{1,9})$/;

export const MB = 2 ** 20;
/** These are read into memory. */
export const LIMITS = new Map([
  [CONTENTS, 64 * MB],
  ["run.json", 128 * MB],
  ["journal.jsonl", 1024 * MB],
]);
const MAX_BYTES = 32 * 1024 * MB;
/** A generous bound on what tar adds to one entry. */
const FRAMING = 4096;

const objectId = z.string().regex(OBJECT_ID);
const contentsSchema = z.strictObject({
  format: z.literal(RUN_FORMAT),
  run: z.string().regex(RUN_ID),
  files: z.array(z.strictObject({ name: z.string(), size: z.int().min(0), sha256: z.string() })),
  git: z.optional(
    z.strictObject({
      refs: z.record(z.string(), objectId),
      edges: z.array(objectId),
      thin: z.boolean(),
      /** The commit in the pack that holds those of submodules. */
      parcel: z.optional(objectId),
    }),
  ),
});

export type Contents = Omit<z.infer<typeof contentsSchema>, "format">;

export function isOwnRef(ref: string, run: string): boolean {
  const prefix = runRefs(run);
  return ref.startsWith(prefix) && /^\w[\w-]*(\.(?!lock$)[\w-]+)*$/.test(ref.slice(prefix.length)) && ref.length < 250;
}

export function refuseNewerFormat(value: unknown): void {
  const format = (value as { format?: unknown } | null)?.format;
  if (typeof format === "number" && format > RUN_FORMAT)
    throw new UserError(`it is in format ${format}, and this crew reads up to format ${RUN_FORMAT}`, "upgrade crew");
}

export function parsed<T>(schema: z.ZodType<T>, value: unknown, what: string): T {
  const { data, error } = schema.safeParse(value);
  if (error) throw new Error(`${what} is not valid at "${error.issues[0]?.path.join(".")}"`);
  return data;
}

export function checkContents(value: unknown): Contents {
  refuseNewerFormat(value);
  const contents = parsed(contentsSchema, value, CONTENTS);
  const { files, git, run } = contents;
  const required = new Set(["run.json", "journal.jsonl", ...(git ? [PACK] : [])]);
  for (const { name, size, sha256 } of files) {
    const isLfs = git && name === LFS + sha256 && /^[0-9a-f]{64}$/.test(sha256);
    if (!required.delete(name) && !JOB_FILE.test(name) && !isLfs) throw new Error(`"${name}" is no file of a run`);
    const limit = LIMITS.get(name) ?? MAX_BYTES;
    if (size > limit) throw new UserError(`${name} is over the limit of ${limit / MB} MB`);
  }
  if (required.size > 0) throw new Error(`it lacks ${[...required].join(" and ")}`);
  if (unpackedSize(contents) > MAX_BYTES) throw new UserError(`the run is over the limit of ${MAX_BYTES / MB} MB`);
  const foreign = Object.keys(git?.refs ?? {}).find((ref) => !isOwnRef(ref, run));
  if (foreign !== undefined) throw new Error(`"${foreign}" is no ref of run ${run}`);
  return contents;
}

export function unpackedSize({ files }: Contents): number {
  return files.reduce((sum, { size }) => sum + size + FRAMING, 0);
}
