import { UserError } from "../../model/errors.ts";
import { isObject, type Json } from "../../model/json.ts";
import { oneLine } from "../../model/text.ts";

/** The names of a `forEach` step's children: the item if scalar, else its `id`, else its index. */
export function childKeys(items: Json[], hides?: (name: string) => boolean): string[] {
  const seen = new Set<string>();
  return items.map((item, index) => {
    const name = isObject(item) ? item.id : item;
    const key = String(name === undefined || typeof name === "object" || hides?.(String(name)) ? index : name);
    if (seen.has(key)) {
      throw new UserError(
        `forEach has two items with the key "${oneLine(key, 80)}"`,
        "remove the duplicate, or give each item its own id",
      );
    }
    seen.add(key);
    return key;
  });
}
