const TOKEN =
  /(?<comment>#.*)|(?<redirect>\d*[<>][<>&|-]*)|(?<separator>[;&|()`\n]|\$\()|(?<word>(?:'[^']*'|"(?:\\.|[^"\\])*"|\\[\s\S]|\$(?!\()|[^\s;&|()<>`'"\\$])+)/g;
const QUOTED = /'([^']*)'|"((?:\\.|[^"\\])*)"|\\([\s\S])/g;
/** The usual ways for a script to name its own folder. */
const OWN_FOLDER = /\$\(dirname (?:-- )?"?\$\{?(?:0|BASH_SOURCE(?:\[0\])?)\}?"?\)|\$\{0%\/\*\}/g;

/**
 * The simple commands of sh source as lists of words, with ["("] and [")"] around subshells. This is a reading, not
 * a parse: every branch counts as taken, and variables stay as written. `folder` stands in for `$(dirname "$0")`.
 */
export function commandsIn(source: string, folder = "."): string[][] {
  const text = source.replaceAll("\\\n", "").replace(OWN_FOLDER, () => folder);
  const commands: string[][] = [];
  let words: string[] = [];
  let redirect: string | undefined;
  for (const { groups = {} } of `${text}\n`.matchAll(TOKEN)) {
    if (groups.separator) {
      if (words.length > 0) commands.push(words);
      if (/[()]/.test(groups.separator)) commands.push([groups.separator.slice(-1)]);
      words = [];
    } else if (groups.word) {
      for (const [, inner = ""] of groups.word.matchAll(/"[^"]*?\$\(([^)]*)\)/g)) commands.push(...commandsIn(inner));
      // `sh < check.sh` runs the file as `sh check.sh` does.
      if (!redirect || (redirect === "<" && words.length === 1)) words.push(unquote(groups.word));
    }
    redirect = groups.redirect;
  }
  return commands;
}

function unquote(word: string): string {
  return word.replace(
    QUOTED,
    (_, single?: string, double?: string, escaped = "") => single ?? double?.replace(/\\([$`"\\])/g, "$1") ?? escaped,
  );
}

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
