import { fields } from "./command.ts";

export interface LineCounts {
  path: string;
  renamedFrom?: string;
  /** Null for a binary file. */
  added: number | null;
  deleted: number | null;
}

/** Reads the `--numstat -z` format of git's diff commands. */
export function parseNumstat(output: string): LineCounts[] {
  const count = (text?: string): number | null => (text === "-" ? null : Number(text));
  const files: LineCounts[] = [];
  const parts = fields(output).values();
  for (const part of parts) {
    const [, added, deleted, path] = /^(\S+)\t(\S+)\t(.*)$/s.exec(part) ?? [];
    // A rename has no path of its own, and is followed by both of its names.
    const renamedFrom = path ? undefined : parts.next().value;
    files.push({ path: path || (parts.next().value ?? ""), renamedFrom, added: count(added), deleted: count(deleted) });
  }
  return files;
}
