import { stripVTControlCharacters } from "node:util";
import { expect, test } from "vitest";
import { layOut } from "../../../src/frontends/cli/progress/layout.ts";
import { LOOKS, widthOf } from "../../../src/views/text.ts";

const dim = (_tone, text) => text && `\u001b[2m${text}\u001b[0m`;
const board = {
  title: "a workflow with a rather long name",
  facts: "12s · $0.40 · 3 done, 2 running",
  rows: ["pending", "running", "waiting", "done", "skipped", "deadlettered", "blocked", "cancelled"].map(
    (status, at) => ({
      status,
      name: `${at % 2 ? "翻訳する".repeat(6) : "include/".repeat(6)}/${at}`,
      time: "3s",
      remarks: "claude, attempt 2",
      activity: "ファイルを読んでいます ".repeat(9),
    }),
  ),
  footer: ["In another terminal: crew answer question 'your answer'"],
};

test.each([12, 30, 80, 200])("each line fits %i columns, and a row keeps its mark and its name's end", (columns) => {
  const lines = layOut(board, "*", dim, columns).map((line) => stripVTControlCharacters(line));
  expect(lines.filter((line) => widthOf(line) > columns)).toEqual([]);
  for (const [at, { status }] of board.rows.entries()) {
    expect(lines[at + 1][0]).toBe(status === "running" ? "*" : LOOKS[status].mark);
    expect(lines[at + 1]).toContain(`/${at} `);
  }
});
