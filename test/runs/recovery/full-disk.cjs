// Preloaded into crew. While the file $OUT/full exists, the folder that it names looks like a full disk, or like a
// spent quota if its second line says so: a disk with room, which refuses the files that crew probes it with.
const fs = require("node:fs");

delete process.env.NODE_OPTIONS;
const { statfsSync, writeFileSync } = fs;
const flag = `${process.env.OUT}/full`;

function troubleAt(path) {
  const [folder, how] = fs.existsSync(flag) ? fs.readFileSync(flag, "utf8").split("\n") : [];
  return folder && String(path).startsWith(folder) ? how || "disk" : undefined;
}
fs.statfsSync = (path) => {
  const free = troubleAt(path) === "disk" ? 0 : 2 ** 22;
  if (free === 0) writeFileSync(`${flag}-seen`, "");
  return { ...statfsSync(path), bsize: 4096, blocks: 2 ** 23, bfree: free, bavail: free };
};
fs.writeFileSync = (path, ...rest) => {
  if (troubleAt(path) === "quota" && String(path).includes(".crew-room"))
    throw Object.assign(new Error("EDQUOT: disk quota exceeded, write"), { code: "EDQUOT" });
  return writeFileSync(path, ...rest);
};
