import { closeSync, fsyncSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";

/** Readers see the old content or the new, also after a power cut. The folder must exist. */
export function writeAtomically(file: string, data: string | Uint8Array): void {
  const draft = `${file}.${process.pid}.tmp`;
  try {
    flushed(draft, "w", (fd) => writeFileSync(fd, data));
    renameSync(draft, file);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
  flushed(dirname(file), "r");
}

function flushed(path: string, flags: string, change?: (fd: number) => void): void {
  const fd = openSync(path, flags);
  try {
    change?.(fd);
    fsyncSync(fd);
  } finally {
    closeSync(fd);
  }
}

/** A file that a person saved, without its BOM and with LF line ends. */
export function readText(file: string): string {
  return new TextDecoder().decode(readFileSync(file)).replaceAll("\r\n", "\n");
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}
