// Steps that announce themselves and wait for the test's word, so that a test chooses the order of events.
//
//   const r = rig();
//   const p = project({ "w.yaml": { name: "w", steps: [{ id: "api", run: r.command }] } });
//   const run = p.start(["run", "w.yaml"]);
//   (await r.started("api")).succeed("its output");
//
// `r.agent` is a command agent that does the same. A gate or a hook takes a name: `${r.command} review`.
import { closeSync, constants, openSync, readFileSync, writeFileSync, writeSync } from "node:fs";
import { join } from "node:path";
import { shellQuote } from "../../src/model/text.ts";
import { scratch } from "./project.ts";
import { until } from "./sandbox.mjs";

export { until };

/** A zombie does not count: in a container, nothing may be there to reap it. */
export function isAlive(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

export function rig() {
  const dir = scratch();
  const command = join(dir, "step");
  const announced = join(dir, "announced");
  writeFileSync(announced, "");
  const script = `#!/bin/sh
own='${dir}'/$$
cat > "$own.stdin"
mkfifo "$own.word" && exec 3<> "$own.word"
printf '%s\\t%s\\t%s\\t%s\\n' $$ "\${1:-$CREW_STEP}" "$CREW_ATTEMPT" "$PWD" >> '${announced}'
while read -r order <&3; do . "$own.$order"; done
`;
  writeFileSync(command, script, { mode: 0o755 });

  const all = () =>
    readFileSync(announced, "utf8")
      .split("\n")
      .slice(0, -1)
      .map((line) => line.split("\t"));
  const taken = new Set();

  const handle = ([pid, name, attempt, cwd]) => {
    const own = join(dir, pid);
    let orders = 0;
    /** Has the step run this shell code, after which it waits again. */
    const sh = (code) => {
      writeFileSync(`${own}.${++orders}`, code);
      const fd = openSync(`${own}.word`, constants.O_WRONLY | constants.O_NONBLOCK);
      writeSync(fd, `${orders}\n`);
      closeSync(fd);
    };
    return {
      name,
      cwd,
      pid: Number(pid),
      attempt: Number(attempt),
      /** An agent's prompt. */
      stdin: readFileSync(`${own}.stdin`, "utf8"),
      sh,
      succeed: (output = "ok") => sh(`printf %s ${shellQuote(output)}; exit 0`),
      fail: (message = "no", code = 1) => sh(`printf '%s\\n' ${shellQuote(message)} >&2; exit ${code}`),
    };
  };

  return {
    command,
    agent: { provider: "command", command: [command] },
    /** The names of all that have started, in order. */
    seen: () => all().map(([, name]) => name),
    /** Waits for the next start of that name or, with none, of anything. */
    async started(wanted) {
      const find = () => all().find(([pid, name]) => !taken.has(pid) && (wanted ?? name) === name);
      const entry = await until(find, `${wanted ?? "a step"} to start`);
      taken.add(entry[0]);
      return handle(entry);
    },
  };
}
