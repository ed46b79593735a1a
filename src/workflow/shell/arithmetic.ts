// bash evaluates a value that it takes for a number or for a variable's name, and so runs the command in `a[$(…)]`.
import { HOLE, type Word } from "./cursor.ts";

const DECLARES = /^(declare|typeset|local)$/;
/** Options of `read` that take the next word. */
const READ_VALUED = /^-\w*[dinNptu]$/;

/** The variables that an arithmetic expression reads. A length, or what a `$( )` mentions, is no such reading. */
export function namesInArithmetic(source: string): string[] {
  return source.replace(/\$\{#\w+(\[[@*]\])?\}|\$\([^()]*\)/g, "").match(/\b[A-Za-z_]\w*/g) ?? [];
}

/** The variables that `${inside}` evaluates: in a subscript or an offset, as a name (`!`) or as a prompt (`@P`). */
export function namesInParameter(inside: string): string[] {
  const [, sign, name = "", subscript = "", rest = ""] = /^([!#]?)(\w+|[@*])?(\[.*?\])?(.*)$/s.exec(inside) ?? [];
  const itself = (sign === "!" && !/^\[?[@*]/.test(subscript + rest)) || rest.startsWith("@P");
  return [...(itself ? [name] : []), ...namesInArithmetic(/^:[^-=?+]/.test(rest) ? `${subscript} ${rest}` : subscript)];
}

/** The arguments of a builtin that it takes for the names of variables. */
export function wordsTakenForNames(program: string, args: Word[]): Word[] {
  const before = (at: number): string => args[at - 1]?.text ?? "";
  if (program === "unset") return args;
  if (program === "read") return args.filter((_, at) => !READ_VALUED.test(before(at)));
  if (/^(\[\[?|test)$/.test(program)) return args.filter((_, at) => before(at) === "-v");
  if (program === "printf") return args.slice(before(1) === "-v" ? 1 : 0, before(1) === "-v" ? 2 : takesOption(args));
  if (!DECLARES.test(program)) return [];
  return hasOption(args, /[aAin]/)
    ? args.filter(({ text }) => !/^\w+=$/.test(text))
    : args.filter(({ text }) => !/^\w+\+?=/.test(text));
}

/** The variables that this command makes numbers, so that all that is later assigned to them is evaluated. */
export function declaredNumbers(program: string, args: Word[]): string[] {
  return DECLARES.test(program) && hasOption(args, /i/) ? args.flatMap(({ text }) => /^\w+/.exec(text) ?? []) : [];
}

/** Whether a command prints nothing but numbers, whatever it is given. */
export function printsNumbers(words: Word[]): boolean {
  const [program, first = "", ...rest] = words.map(({ text }) => text);
  // Given a file, wc prints its name, and so does grep given several.
  if (program === "wc") return /^-[clmw]$/.test(first) && rest.length === 0;
  if (program === "grep") return /^-[EFivwx]*c[EFivwx]*$/.test(first) && rest.length <= 2;
  return program === "printf" && first === "%d";
}

/** 1 if printf's first word is a value alone, which could be `-vNAME`. */
function takesOption([first, second]: Word[]): number {
  return second && first && (first.text === HOLE || /^\$\{?\w+\}?$/.test(first.text)) ? 1 : 0;
}

function hasOption(args: Word[], letter: RegExp): boolean {
  return args.some(({ text }) => /^-\w+$/.test(text) && letter.test(text));
}
