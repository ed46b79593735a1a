// Preloaded into crew, it stops the process at a chosen record of its journal: INTERRUPT is "<record>:<how>".
const fs = require("node:fs");

const [record, how] = process.env.INTERRUPT.split(":");
delete process.env.INTERRUPT;
delete process.env.NODE_OPTIONS;

const { openSync, writeFileSync } = fs;
let journal;
fs.openSync = (path, flags, ...rest) => {
  const fd = openSync(path, flags, ...rest);
  if (flags === "a" && String(path).endsWith("journal.jsonl")) journal = { fd, path };
  else if (fd === journal?.fd) journal = undefined;
  return fd;
};
fs.writeFileSync = (fd, text, ...rest) => {
  if (!journal || fd !== journal.fd) return writeFileSync(fd, text, ...rest);
  const written = fs.readFileSync(journal.path, "utf8").split("\n").length - 1;
  const lines = text.split(/(?<=\n)/).slice(0, Number(record) - written);
  if (written + lines.length < Number(record)) return writeFileSync(fd, text);
  const last = lines.pop() ?? "";
  writeFileSync(fd, lines.join("") + (how === "after" ? last : last.slice(0, last.length / 2)));
  if (how === "full") throw Object.assign(new Error("ENOSPC: no space left on device, write"), { code: "ENOSPC" });
  process.kill(process.pid, "SIGKILL");
};
