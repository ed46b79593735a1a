// A scratch repository in which the built CLI runs with a clean environment. All of it goes when the test ends.
import { onTestFinished } from "vitest";
import { CREW, launch, newFolder, removeFolder, sandbox } from "./sandbox.mjs";

export { CREW, ROOT } from "./sandbox.mjs";

/** `files` maps paths to text, or to objects written as YAML. Text that starts with #! is made executable. */
export function project(files = {}, { git: useGit = true } = {}) {
  const box = sandbox(scratch());
  if (useGit) {
    box.git("init", "-q", "-b", "main");
    box.commit(files, "Start");
  } else box.write(files);

  const start = (args, { cwd = box.dir, env = {}, input = undefined } = {}) => {
    const started = launch([process.execPath, CREW, ...args], { cwd, env: { ...box.env, ...env }, input });
    onTestFinished(async () => void (await started.kill()));
    return started;
  };
  return { ...box, start, crew: (args, options = {}) => start(args, options).done };
}

export function scratch() {
  const dir = newFolder();
  onTestFinished(() => removeFolder(dir));
  return dir;
}
