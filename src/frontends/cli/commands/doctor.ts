import type { Command } from "commander";
import { inert } from "../../../model/text.ts";
import { type Check, checkMachine } from "../../../service/doctor.ts";
import { print, printJson } from "../print.ts";

export function define(command: Command): void {
  command.option("--json", "print the checks as one JSON document").action(async (options: { json?: boolean }) => {
    const checks = await checkMachine();
    const ok = checks.every(({ status }) => status !== "error");
    if (options.json) printJson({ ok, checks });
    else for (const check of checks) print(show(check));
    process.exitCode = ok ? 0 : 1;
  });
}

function show({ name, status, detail, remedy, command }: Check): string {
  const below = [remedy, command].flatMap((line) => (line ? `\n${" ".repeat(21)}${line}` : []));
  return inert(`${status.padEnd(8)} ${name.padEnd(11)} ${detail}${below.join("")}`);
}
