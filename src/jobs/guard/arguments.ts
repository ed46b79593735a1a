export interface Arguments {
  options: [name: string, value: string][];
  operands: string[];
}

/** Separates options from operands. `valued` options take a value; with `leading`, options end at the first operand. */
export function splitArguments(args: readonly string[], valued: RegExp, leading = true): Arguments {
  const split: Arguments = { options: [], operands: [] };
  for (let index = 0; index < args.length; index++) {
    const word = args[index] ?? "";
    if (word === "--" || (leading && !word.startsWith("-"))) {
      if (leading) split.operands.push(...args.slice(word === "--" ? index + 1 : index));
      break;
    }
    const [, name = word, value] = /^(--[^=]+)=(.*)$/s.exec(word) ?? [];
    if (!word.startsWith("-")) split.operands.push(word);
    else split.options.push([name, value ?? (valued.test(name) ? (args[++index] ?? "") : "")]);
  }
  return split;
}

export function valuesOf({ options }: Arguments, name: RegExp): string[] {
  return options.filter(([option]) => name.test(option)).map(([, value]) => value);
}
