import type { Secrets } from "../../secrets/secrets.ts";

/** Keys whose plain words and hashes a reader needs, even if a secret happens to be part of one. */
const STRUCTURE = new Set([
  "type",
  "kind",
  "status",
  "outcome",
  "verdict",
  "purpose",
  "origin",
  "cost",
  "from",
  "commit",
  "tree",
  "base",
  "key",
  "hash",
]);

/** JSON in which each secret is a placeholder that names its variable. The run's next owner restores it from there. */
export function conceal(value: unknown, secrets: Secrets): string {
  const json = JSON.stringify(value);
  if (secrets.seal(json) === json) return json;
  return JSON.stringify(value, (key, text: unknown) => {
    if (typeof text !== "string") return text;
    const structural = STRUCTURE.has(key) && /^[a-z0-9-]+$/.test(text) && secrets.mask(text) !== "***";
    return structural ? text : JSON.parse(secrets.seal(JSON.stringify(text)));
  });
}
