// Turns a board into lines, each of which fits the terminal's width.
import truncate from "cli-truncate";
import type { Board } from "../../../views/progress/board.ts";
import { joined, LOOKS, padded, widthOf } from "../../../views/text.ts";
import type { Paint } from "../text/style.ts";

/** `spinner` is the mark of whatever runs. */
export function layOut(board: Board, spinner: string, paint: Paint, columns: number): string[] {
  const longest = (key: "name" | "time"): number => Math.max(0, ...board.rows.map((row) => widthOf(row[key])));
  const nameWidth = Math.min(longest("name"), Math.floor(columns * 0.4));
  const timeWidth = longest("time");
  const rows = board.rows.map(({ status, name, time, remarks, activity }) => {
    const { mark, tone } = LOOKS[status];
    // Children differ at the end of their names.
    const label = widthOf(name) > nameWidth ? truncate(name, nameWidth, { position: "start" }) : name;
    const details = joined([time.padStart(timeWidth), remarks], "  ");
    const text = joined([padded(label, nameWidth), paint("dim", details), activity], "  ");
    return `${paint(tone, status === "running" ? spinner : mark)} ${text}`;
  });
  const lines = [
    `${paint("bold", board.title)}  ${board.facts}`,
    ...rows,
    ...board.footer.map((line) => paint("dim", line)),
  ];
  return lines.map((line) => truncate(line, columns - 1));
}
