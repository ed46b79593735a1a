// Starts a command through execa, under a shell of its own that leads the session. The command must not lead it:
// `setsid npm test` would then return at once with 0, and a test runner could not make its own process group.
import { once } from "node:events";
import { closeSync } from "node:fs";
import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { setImmediate as nextTurn } from "node:timers/promises";
import { messageOf } from "../../model/errors.ts";
import { MARKS, marksWith, newMark } from "./marks.ts";
import { openPipes } from "./pipes.ts";
import { guardSession } from "./pool.ts";
import { leaderSetUp, SHELL, throughShell } from "./request.ts";
import { type Child, type Ending, endingOf, type Launch } from "./starter.ts";
import { now } from "./table.ts";
import type { Family } from "./tree.ts";
import { whyNotEntered } from "./unstartable.ts";

/** Only a writer that cannot be killed keeps a pipe filled for this long. */
const MAX_DRAIN_TURNS = 32;

export async function startDirectly(launch: Launch): Promise<Child> {
  const { cwd, env, stdin } = launch;
  const [pipes, { execa }] = await Promise.all([openPipes(), import("execa")]);
  const family: Family = { mark: newMark(), since: now() };
  let streams = pipes?.ours;
  let unguard: (() => void) | undefined;
  let killShell: (() => void) | undefined;
  let chunks = 0;
  const closeTheirs = (): void => {
    for (const fd of pipes?.theirs.splice(0) ?? []) closeSync(fd);
  };
  return {
    start(onOutput, onEnd) {
      const { argv, variables } = throughShell(launch);
      // The shell's own remarks go to descriptor 3, apart from the command's stderr.
      const script = `${leaderSetUp(family.mark)}; ${env.PWD === undefined ? "unset" : "export"} PWD
        exec 4>&2 2>&3 3>&-; (exec "$@" ${launch.remarks ? "3>&2 " : ""}2>&4 4>&-); exit`;
      const [input, output, errors] = (pipes?.theirs ?? ["pipe", "pipe", "pipe"]) as "pipe"[];
      const shell = execa(SHELL, ["-c", script, "crew-job", ...argv], {
        argv0: "sh",
        cwd,
        env: { ...Object.fromEntries(variables), [MARKS]: marksWith(family.mark) },
        extendEnv: false,
        stdio: [stdin === undefined ? "ignore" : input, output, errors, "pipe"],
        detached: true,
        buffer: false,
        reject: false,
        cleanup: false,
      });
      closeTheirs();
      const unstartable = (reason: string): Ending => ({ end: "unstartable", message: whyNotEntered(cwd) ?? reason });
      if (shell.pid === undefined) return void shell.then((result) => onEnd(unstartable(`${result.originalMessage}`)));
      family.leader = shell.pid;
      killShell = () => shell.kill("SIGKILL");
      unguard = guardSession(shell.pid);
      streams ??= shell.stdio as unknown as NonNullable<typeof streams>;
      // A command need not read its input.
      for (const stream of streams) stream?.on("error", () => {});
      if (stdin instanceof Readable) stdin.pipe(streams[0]);
      else if (stdin !== undefined) streams[0].end(stdin);
      for (const [index, listener] of onOutput.entries())
        streams[index + 1]?.on("data", listener).on("data", () => chunks++);
      Promise.all([once(shell, "exit"), text(shell.stdio[3] as Readable)]).then(
        ([[code, signal], remark]) => onEnd(signal ? { end: "signal", signal } : endingOf(code, remark !== "")),
        (error: unknown) => onEnd(unstartable(messageOf(error))),
      );
    },
    family(ended) {
      // The shell could still be about to start the command.
      if (!ended) killShell?.();
      return family;
    },
    async release() {
      // All that the dead wrote is in the pipes. Their end is not waited for: a process out of reach may hold them.
      await nextTurn();
      for (let turns = 0, before = -1; chunks > before && turns < MAX_DRAIN_TURNS; turns++) {
        before = chunks;
        await nextTurn();
      }
      closeTheirs();
      for (const stream of streams ?? []) stream?.destroy();
      unguard?.();
    },
  };
}
