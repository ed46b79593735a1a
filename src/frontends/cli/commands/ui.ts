import { type Command, InvalidArgumentError } from "commander";
import { openSite } from "../../../service/site.ts";
import { serveDashboard } from "../../dashboard/server/serve.ts";
import { note, print, printJson } from "../print.ts";
import { STOP_SIGNALS } from "../signals.ts";

export function define(command: Command): void {
  command
    .option("--port <n>", "listen on this port; 0 is any free one", parsePort)
    .option("--json", "print the address, port and token as JSON")
    .action(async (options: { port?: number; json?: boolean }) => {
      const { close, ...address } = await serveDashboard(openSite(), options.port);
      for (const signal of STOP_SIGNALS) process.once(signal, close);
      if (options.json) printJson(address);
      else print(address.url);
      note("Whoever has this address can run commands as you. Ctrl-C stops the dashboard, and runs go on.");
    });
}

function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535) throw new InvalidArgumentError("Give a number from 0 to 65535.");
  return Number(text);
}
