import { realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { movedPath } from "../../model/text.ts";

/** An absolute path with its links resolved, as far as it exists. */
export function realPath(path: string): string {
  try {
    return realpathSync.native(path);
  } catch {
    return path === dirname(path) ? path : join(realPath(dirname(path)), basename(path));
  }
}

/** The way from the real `folder` down to `path`, if that lies in it as written or once links are resolved. */
export function wayTo(path: string, folder: string): string | undefined {
  if (!isAbsolute(path)) return undefined;
  return (movedPath(resolve(path), folder, "") ?? movedPath(realPath(path), folder, ""))?.slice(1);
}
