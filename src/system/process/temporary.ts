import { mkdtempSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { resolve } from "node:path";
import { UserError } from "../../model/errors.ts";
import { errorCode } from "./files.ts";

/** Makes a folder in $TMPDIR whose name starts with `prefix`, and gives its real path. */
export function temporaryFolder(prefix: string): string {
  try {
    return realpathSync.native(mkdtempSync(resolve(tmpdir(), prefix)));
  } catch (error) {
    throw unwritable(tmpdir(), error);
  }
}

export function unwritable(temporary: string, error: unknown): UserError {
  return new UserError(`cannot write in ${temporary} (${errorCode(error)}); set TMPDIR to another folder`);
}
