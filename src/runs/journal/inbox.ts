// Requests reach a run's owner as files, and are answered by files. Neither is lost if either side dies.
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Acknowledgement } from "../../model/request.ts";
import { writeAtomically } from "../../system/process/files.ts";

/** `live` says that the one who answered is driving the run, and so will act on the request. */
export type Receipt = Acknowledgement & { live: boolean };

/** Gives the request's id. Ids sort by age. */
export function post(inbox: string, json: string): string {
  const id = `${Date.now()}-${randomBytes(4).toString("hex")}`;
  mkdirSync(inbox, { recursive: true });
  writeAtomically(join(inbox, `${id}.request`), json);
  return id;
}

export function openRequests(inbox: string): { id: string; json: string }[] {
  const names = existsSync(inbox) ? readdirSync(inbox) : [];
  return names
    .filter((name) => name.endsWith(".request"))
    .sort()
    .map((name) => ({ id: name.slice(0, -".request".length), json: readFileSync(join(inbox, name), "utf8") }));
}

export function acknowledge(inbox: string, id: string, receipt: Receipt): void {
  writeAtomically(join(inbox, `${id}.receipt`), JSON.stringify(receipt));
  withdraw(inbox, id);
}

export function withdraw(inbox: string, id: string): void {
  rmSync(join(inbox, `${id}.request`), { force: true });
}

export function takeReceipt(inbox: string, id: string): Receipt | undefined {
  const file = join(inbox, `${id}.receipt`);
  if (!existsSync(file)) return undefined;
  const receipt: Receipt = JSON.parse(readFileSync(file, "utf8"));
  rmSync(file);
  return receipt;
}
