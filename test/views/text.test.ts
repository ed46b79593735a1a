import { expect, test } from "vitest";
import { table } from "../../src/views/text.ts";

test("a table lines up wide letters, and one long cell does not stretch the rest", () => {
  const rows = ["日本", "abc", "x".repeat(9)].map((id) => [id, "done"]);
  expect(table(rows, 8)).toEqual(["日本  done", "abc   done", "xxxxxxxxx  done"]);
});
