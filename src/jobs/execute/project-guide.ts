import { realpathSync, statSync } from "node:fs";
import { join } from "node:path";
import { isReadable, parentsOf } from "../../system/git/files.ts";
import { readFrom } from "../../system/process/files.ts";

const MAX_GUIDE_BYTES = 32 * 1024;

/**
 * Tells an agent which project of a monorepo the run is about. A CLI reads the guides from the workspace's `top` down
 * to `cwd` by itself, so those of the other folders on the way to `project` are quoted.
 */
export function projectGuide(top: string, project: string | undefined, cwd: string): string {
  if (!project) return "";
  const unread = [...parentsOf(project), project].filter((folder) => !`${cwd}/`.startsWith(`${folder}/`));
  const guides = unread.flatMap((folder) => {
    // A link could lead to a file that the agent may not read.
    const isOwn = (file: string): boolean =>
      isReadable(file) && realpathSync(file).startsWith(`${top}/`) && statSync(file).isFile();
    const path = ["AGENTS.md", "CLAUDE.md", "GEMINI.md"]
      .map((name) => join(folder, name))
      .find((each) => isOwn(join(top, each)));
    return path ? `## ${path}\n\n${readFrom(join(top, path), 0, MAX_GUIDE_BYTES).toString().trim()}` : [];
  });
  const about = `The work is about the project in ${project}/. The paths in \`writes\` start at the top of the repository.`;
  return ["# The project", about, ...guides].join("\n\n");
}
