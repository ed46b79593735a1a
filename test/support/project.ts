// A scratch repository in which the built CLI runs with a clean environment.
import { execFileSync, spawn } from "node:child_process";
import {
  chmodSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { onTestFinished } from "vitest";
import { stringify } from "yaml";

export const ROOT = resolve(import.meta.dirname, "../..");
export const CREW = join(ROOT, "dist/crew.cjs");

const AGENT_CLIS = ["claude", "codex", "gemini", "opencode", "pi"];
const IDENTITY = ["-c", "user.name=Test", "-c", "user.email=test@example.com"];

/** A folder that is removed when the test ends. */
export function scratch() {
  const dir = realpathSync(mkdtempSync(join(tmpdir(), "crew-test-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  return dir;
}

/** The system's folders, or links to their programs where one holds an agent CLI that tests must not find. */
function systemPath(bin) {
  for (const name of ["node", "npm"]) symlinkSync(realpathSync(join(dirname(process.execPath), name)), join(bin, name));
  const folders = ["/usr/bin", "/bin"];
  if (!folders.some((folder) => AGENT_CLIS.some((name) => existsSync(join(folder, name)))))
    return [bin, ...folders].join(":");
  const skip = [...AGENT_CLIS, "node", "npm"].flatMap((name) => ["!", "-name", name]);
  execFileSync("find", [
    "/usr/bin/",
    "-mindepth",
    "1",
    "-maxdepth",
    "1",
    ...skip,
    "-exec",
    "sh",
    "-c",
    'ln -s "$@" "$0"',
    bin,
    "{}",
    "+",
  ]);
  return bin;
}

/** `files` maps paths to text, or to objects written as YAML. Text that starts with #! is made executable. */
export function project(files = {}, { git: useGit = true } = {}) {
  const top = scratch();
  const [dir, home, bin, tmp] = ["repo", "home", "bin", "tmp"].map((name) => join(top, name));
  for (const folder of [dir, home, bin, tmp]) mkdirSync(folder);
  const env = {
    PATH: systemPath(bin),
    HOME: home,
    TMPDIR: tmp,
    CREW_HOME: join(top, "crew-home"),
    GIT_CONFIG_NOSYSTEM: "1",
    LANG: "C.UTF-8",
  };

  const git = (...args) =>
    execFileSync("git", [...IDENTITY, ...args], { cwd: dir, env, encoding: "utf8", stdio: "pipe" }).trimEnd();

  const write = (more) => {
    for (const [path, content] of Object.entries(more)) {
      const file = resolve(dir, path);
      const data = typeof content === "string" || content instanceof Uint8Array ? content : stringify(content);
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, data);
      if (typeof data === "string" && data.startsWith("#!")) chmodSync(file, 0o755);
    }
  };

  const commit = (more = {}, message = "Change") => {
    write(more);
    git("add", "-A");
    git("commit", "-q", "--allow-empty", "-m", message);
    return git("rev-parse", "HEAD");
  };

  /** Starts crew and returns at once. `done` gives { code, signal, stdout, stderr, json }. */
  const start = (args, options = {}) => {
    const child = spawn(process.execPath, [CREW, ...args], {
      cwd: options.cwd ?? dir,
      env: { ...env, ...options.env },
    });
    const seen = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"]) {
      child[name].setEncoding("utf8").on("data", (text) => {
        seen[name] += text;
      });
    }
    child.stdin.on("error", () => {}).end(options.input);
    const done = new Promise((finish) => {
      child.on("close", (code, signal) =>
        finish({
          code,
          signal,
          ...seen,
          get json() {
            if (!seen.stdout) throw new Error(`crew printed no JSON and exited ${code}:\n${seen.stderr}`);
            return JSON.parse(seen.stdout);
          },
        }),
      );
    });
    onTestFinished(async () => {
      child.kill("SIGKILL");
      await done;
    });
    return { child, seen, done };
  };

  if (useGit) {
    git("init", "-q", "-b", "main");
    commit(files, "Start");
  } else write(files);

  const read = (path) => readFileSync(resolve(dir, path), "utf8");
  const crew = (args, options = {}) => start(args, options).done;
  return { top, dir, home, bin, env, git, write, read, commit, start, crew };
}
