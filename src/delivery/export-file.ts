// The file that carries a run: a gzipped tar whose first entry lists the others, each with its size and checksum.

import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, mkdirSync, mkdtempSync, statfsSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { extract, pack } from "tar-stream";
import { z } from "zod";
import { remove } from "../git/files.ts";
import { RUN_ID } from "../journal/store.ts";
import { messageOf, UserError } from "../model/errors.ts";
import { OBJECT_ID } from "../model/revision.ts";
import { RUN_FORMAT, runRefs } from "../model/run.ts";
import { oneLine } from "../model/text.ts";
import { errorCode } from "../process/files.ts";
import type { Site } from "../runtime/site.ts";

const CONTENTS = "crew-export.json";
export const PACK = "commits.pack";
export const LFS = "lfs/";

/** What jobs leave in a run's folder. Files that crew writes on demand are written again from the journal. */
export const JOB_FILE: RegExp = /^(logs\/\d{1,9}\.log|prompts\/\d{1,9}\.md|files\/whole-\d{1,9}-\d{1,9})$/;

const MB = 2 ** 20;
/** These are read into memory. */
const LIMITS = new Map([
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
    z.strictObject({ refs: z.record(z.string(), objectId), edges: z.array(objectId), thin: z.boolean() }),
  ),
});

export type Contents = Omit<z.infer<typeof contentsSchema>, "format">;

/** `sources` maps each entry's name to the file that it is read from. */
export async function writeExport(
  file: string,
  about: Omit<Contents, "files">,
  sources: Map<string, string>,
): Promise<void> {
  const files: Contents["files"] = [];
  for (const [name, source] of sources) files.push({ name, ...(await measure(createReadStream(source))) });
  const contents = { format: RUN_FORMAT, ...about, files };
  checkContents(contents);
  const tar = pack();
  const fill = async (): Promise<void> => {
    tar.entry({ name: CONTENTS }, JSON.stringify(contents));
    for (const { name, size } of files)
      await pipeline(createReadStream(sources.get(name) ?? ""), asWritable(tar.entry({ name, size })));
    tar.finalize();
  };
  const output = createWriteStream(file, { mode: 0o600, flags: "wx", flush: true });
  await Promise.all([
    pipeline(tar as AsyncIterable<Buffer>, createGzip({ level: 1 }), output),
    fill().catch((error: Error) => tar.destroy(error)),
  ]);
}

/** Unpacks into `folder`, believing nothing: only listed entries with names that a run can have, as they were listed. */
export async function readExport(file: string, folder: string): Promise<Contents> {
  let contents: Contents | undefined;
  let allowance = (LIMITS.get(CONTENTS) ?? 0) + MB;
  const bounded = async function* (chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    for await (const chunk of chunks) {
      allowance -= chunk.length;
      if (allowance < 0) throw new Error("it holds more than it lists");
      yield chunk;
    }
  };
  const tar = extract();
  const unpack = async (): Promise<void> => {
    let next = 0;
    for await (const entry of tar) {
      const { name, type, size } = entry.header;
      const chunks = entry as AsyncIterable<Buffer>;
      const listed = contents?.files[next++];
      const expected = contents ? name === listed?.name && size === listed.size : name === CONTENTS;
      if (type !== "file" || !expected) throw new Error(`it holds an unexpected entry "${oneLine(name)}"`);
      if (listed) await save(chunks, join(folder, name), listed);
      else {
        const parts: Buffer[] = [];
        for await (const chunk of chunks) parts.push(chunk);
        contents = checkContents(JSON.parse(`${Buffer.concat(parts)}`));
        allowance += requireRoom(contents, folder);
      }
    }
    if (next !== contents?.files.length) throw new Error("it ends early");
  };
  const unpacked = unpack();
  const read = pipeline(createReadStream(file), createGunzip(), bounded, asWritable(tar));
  // Both must have stopped before the caller clears the folder.
  for (const outcome of await Promise.allSettled([unpacked, read])) {
    if (outcome.status === "fulfilled") continue;
    if (outcome.reason instanceof UserError || errorCode(outcome.reason)?.match(/^E[A-Z]+$/)) throw outcome.reason;
    throw new UserError(`it is damaged, or no export of a run: ${messageOf(outcome.reason)}`);
  }
  return contents as Contents;
}

/** Lends a folder on the same file system as the runs and the objects, so that what it holds can be moved in. */
export async function withStaging<T>({ store }: Site, use: (folder: string) => Promise<T>): Promise<T> {
  mkdirSync(join(store, "transfer"), { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(store, "transfer/run-"));
  try {
    return await use(folder);
  } finally {
    remove(folder);
  }
}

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

function checkContents(value: unknown): Contents {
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

function unpackedSize({ files }: Contents): number {
  return files.reduce((sum, { size }) => sum + size + FRAMING, 0);
}

function requireRoom(contents: Contents, folder: string): number {
  const size = unpackedSize(contents);
  const { bavail, bsize } = statfsSync(folder);
  if (size > bavail * bsize) throw new UserError(`it needs ${Math.ceil(size / MB)} MB, and the disk has less`);
  return size;
}

async function save(chunks: AsyncIterable<Buffer>, file: string, listed: Contents["files"][number]): Promise<void> {
  mkdirSync(dirname(file), { recursive: true });
  await pipeline(chunks, createWriteStream(file, { flags: "wx" }));
  const { sha256 } = await measure(createReadStream(file));
  if (sha256 !== listed.sha256) throw new Error(`${listed.name} does not match its checksum`);
}

async function measure(chunks: AsyncIterable<Buffer>): Promise<{ size: number; sha256: string }> {
  const hash = createHash("sha256");
  let size = 0;
  for await (const chunk of chunks) {
    hash.update(chunk);
    size += chunk.length;
  }
  return { size, sha256: hash.digest("hex") };
}

/** tar-stream's streams work with Node's pipeline, though their types are their own. */
function asWritable(stream: unknown): NodeJS.WritableStream {
  return stream as NodeJS.WritableStream;
}
