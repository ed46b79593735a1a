// The file that carries a run: a gzipped tar whose first entry lists the others, each with its size and checksum.

import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, mkdirSync, mkdtempSync, readdirSync, statfsSync } from "node:fs";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import { createGunzip, createGzip } from "node:zlib";
import { extract, pack } from "tar-stream";
import { messageOf, UserError } from "../model/errors.ts";
import { RUN_FORMAT } from "../model/run.ts";
import { oneLine } from "../model/text.ts";
import type { Site } from "../runs/store/site.ts";
import { remove } from "../system/git/files.ts";
import { errorCode } from "../system/process/files.ts";
import { CONTENTS, type Contents, checkContents, LIMITS, MB, unpackedSize } from "./export-contents.ts";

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
export async function withStaging<T>({ store, repo }: Site, use: (folder: string) => Promise<T>): Promise<T> {
  const made = mkdirSync(join(store, "transfer"), { recursive: true, mode: 0o700 });
  const folder = mkdtempSync(join(store, "transfer/run-"));
  try {
    return await use(folder);
  } finally {
    remove(folder);
    // Outside a repository the store is among the user's files, where a refused import must leave nothing.
    if (made === store && !repo && readdirSync(store).length === 1) remove(store);
  }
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
