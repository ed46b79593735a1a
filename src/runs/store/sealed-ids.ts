// A migration for format 1. crew 0.1.0 sealed a secret also where it was part of a step's id: twice in the record of
// a request, and not at all in the key of an item. Since then ids are stored as they are. So in a run that 0.1.0
// began, one id can have several spellings, and each record is given the one that the run's state has.

import type { State } from "../../core/state/state.ts";
import type { Event } from "../../model/events.ts";
import { isObject, type Json } from "../../model/json.ts";
import { ESCAPED, OPENING, PLACEHOLDER } from "../../model/placeholder.ts";

const ID_KEYS = ["step", "steps", "parent", "parts", "requeued"];
const HOLDERS = ["tasks", "subjects", "restarts"];

export class SealedIds {
  /** The keys of items, by their sealed spelling. */
  readonly #items = new Map<string, string>();

  constructor(
    private readonly state: State,
    private readonly unseal: (json: string) => string = String,
  ) {}

  mend(event: Event): void {
    if (event.type === "step-opened") {
      for (const { key, value } of event.items ?? []) {
        const name = isObject(value) ? value.id : value;
        if (typeof name === "string" && name.includes(OPENING)) this.#items.set(name, key);
      }
    }
    this.#mendIn(event as unknown as Json);
  }

  #mendIn(holder: Json): void {
    if (!isObject(holder)) return;
    const known = (value: Json): Json =>
      typeof value === "string" ? this.known(value) : Array.isArray(value) ? value.map(known) : value;
    for (const key of ID_KEYS) if (key in holder) holder[key] = known(holder[key] as Json);
    for (const key of HOLDERS) for (const each of [holder[key] ?? []].flat()) this.#mendIn(each);
  }

  /** The spelling that the state has. */
  known(id: string): string {
    const { nodes } = this.state;
    if (nodes.has(id)) return id;
    const once = id.replaceAll(ESCAPED, OPENING);
    const byKey = once.split("/").map((part) => this.#items.get(part) ?? part);
    const spellings: string[] = [once, byKey.join("/"), JSON.parse(this.unseal(JSON.stringify(once)))];
    return spellings.find((each) => nodes.has(each)) ?? [...nodes.keys()].find((node) => couldBe(node, id)) ?? id;
  }
}

function couldBe(sealed: string, plain: string): boolean {
  if (!sealed.includes(OPENING)) return false;
  const fixed = sealed.replace(PLACEHOLDER, "\0").replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  return new RegExp(`^${fixed.replaceAll("\0", "[^/]+")}$`).test(plain);
}
