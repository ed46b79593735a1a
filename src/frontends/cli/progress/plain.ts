import { formatDuration } from "../../../model/text.ts";
import { narrate } from "../../../views/progress/narrate.ts";
import { painter } from "../text/style.ts";
import type { Display } from "./display.ts";

/** A line for each thing that happens, and one write for each batch of events. */
export function plainDisplay(out: NodeJS.WriteStream): Display {
  const paint = painter(out);
  const began = Date.now();
  let held: string | undefined;
  const write = (text: string): void => {
    if (held !== undefined) held += text;
    else if (text) out.write(text);
  };
  return {
    say: (line) => write(`${line}\n`),
    events(events, run) {
      const lines = events.map((event) => {
        const line = narrate(event, run);
        const time = `[${formatDuration(Math.max(0, event.at - began))}]`.padEnd(8);
        return line ? `${paint("dim", time)} ${paint(line.tone, line.mark)} ${line.text}\n` : "";
      });
      write(lines.join(""));
    },
    async aside(use) {
      held = "";
      try {
        return await use();
      } finally {
        const text = held;
        held = undefined;
        write(text);
      }
    },
  };
}
