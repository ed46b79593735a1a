/** Remembers results by text. At `limit` entries it starts afresh, so a long-lived process stays bounded. */
export function cached<Value extends object>(compute: (text: string) => Value, limit: number): (text: string) => Value {
  const known = new Map<string, Value>();
  return (text) => {
    let value = known.get(text);
    if (!value) {
      value = compute(text);
      if (known.size >= limit) known.clear();
      known.set(text, value);
    }
    return value;
  };
}
