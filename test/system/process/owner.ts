import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

// Any system but Linux is served through `ps`.
if (process.env.TABLE === "ps" && process.platform === "linux") {
  Object.defineProperty(process, "platform", { value: "freebsd" });
}
const { ownIdentity } = require("../../../src/system/process/identity.ts");
const { acquireLock } = require("../../../src/system/process/lock.ts");
const { openLog } = require("../../../src/system/process/log.ts");
const { killEverything, runProcess, stopLeftovers } = require("../../../src/system/process/run.ts");
const { findSecrets } = require("../../../src/secrets/secrets.ts");

const say = (value) => console.log(JSON.stringify(value ?? null));
const base = {
  short: process.env.STARTER !== "execa",
  cwd: process.env.TMPDIR,
  env: { PATH: process.env.PATH, NODE: process.execPath },
};
let control: { stop(): void };

const requests = {
  identity: ownIdentity,
  acquire: acquireLock,
  stopLeftovers,
  killEverything,
  stop: () => control.stop(),
  /** Answers with the script's first line, and later with its result. */
  start: (script) =>
    new Promise((resolve) => {
      const onStdout = (chunk) => resolve(String(chunk).trim().split(/\s+/).map(Number));
      runProcess({ ...base, command: { script }, onStdout, onStart: (given) => (control = given) }).then((result) =>
        setImmediate(say, result),
      );
    }),
  async flood(bytes) {
    const log = openLog("/dev/null", findSecrets({ A_TOKEN: "hunter2-hunter2" }, []));
    let seen = 0;
    const onStdout = (chunk) => {
      seen += chunk.length;
      log.write(chunk);
    };
    await runProcess({ ...base, command: ["head", "-c", String(bytes), "/dev/zero"], onStdout });
    return { seen, megabytes: process.resourceUsage().maxRSS / 1024 };
  },
  contend(dir, file, rounds) {
    for (let won = 0; won < rounds; ) {
      const { lock } = acquireLock(dir);
      if (!lock) continue;
      appendFileSync(file, "(");
      appendFileSync(file, ")");
      lock.release();
      won++;
    }
  },
};

createInterface({ input: process.stdin }).on("line", async (line) => {
  const [name, ...args] = JSON.parse(line);
  say(await requests[name](...args));
});
