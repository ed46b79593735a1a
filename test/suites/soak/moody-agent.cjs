// A `command` agent whose every call for a task behaves as that task's prompt lists, and then behaves well.
const { execFileSync } = require("node:child_process");
const { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } = require("node:fs");

const { OUT, CREW_TASKS } = process.env;
const linesOf = (file) => (existsSync(file) ? readFileSync(file, "utf8").split("\n").filter(Boolean) : []);

const results = JSON.parse(readFileSync(CREW_TASKS, "utf8")).flatMap(({ id, prompt }) => {
  const { moods, needs, shared } = JSON.parse(prompt);
  const mood = moods[linesOf(`${OUT}/edits`).filter((token) => token.startsWith(`${id} `)).length] ?? "good";
  for (const need of needs) if (!existsSync(`own/${need}`)) appendFileSync(`${OUT}/early`, `${id} before ${need}\n`);

  const token = `${id} ${process.pid} ${mood}`;
  writeFileSync(`own/${id}`, `${token}\n`);
  if (shared) {
    const others = linesOf(shared).filter((line) => !/^(<<<|===|>>>|\|\|\|)/.test(line));
    writeFileSync(shared, `${[...new Set([...others, id])].join("\n")}\n`);
  }
  appendFileSync(`${OUT}/edits`, `${token}\n`);

  if (mood === "stray") writeFileSync("stray", token);
  if (mood === "bad-and-hides-it") {
    mkdirSync("dist", { recursive: true });
    writeFileSync("dist/all", "");
  }
  if (mood === "commits") execFileSync("sh", ["-c", "git add -A; git -c user.name=a -c user.email=a@b commit -qm x"]);
  if (mood === "crashes") process.exit(1);
  if (mood === "silent") return [];
  const status = { fails: "failed", asks: "question" }[mood] ?? "done";
  return [{ id, status, summary: mood, ...(mood === "asks" && { question: "May I?" }) }];
});
console.log(JSON.stringify({ results }));
