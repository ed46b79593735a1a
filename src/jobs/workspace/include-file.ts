import { statSync } from "node:fs";
import { join } from "node:path";

/** Other tools that make checkouts read it too. It stands in for a `workspace.copy` that is not given. */
export const INCLUDE_FILE = ".worktreeinclude";

/** Whether there may be files to copy from the checkout at `root`. It takes no search. */
export function copiesAny(root: string, copy: string[] | undefined): boolean {
  return copy ? copy.length > 0 : statSync(join(root, INCLUDE_FILE), { throwIfNoEntry: false })?.isFile() === true;
}
