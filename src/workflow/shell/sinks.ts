import { declaredNumbers, namesInArithmetic, wordsTakenForNames } from "./arithmetic.ts";
import { newWord, type Word } from "./cursor.ts";
import type { Command } from "./scanner.ts";

/** A hole's number, or the name of a variable that the command inherits. */
type Origin = number | string;

/** Whether a value is itself the text in question, or the path of a file that holds it. */
export type Carrier = "text" | "file";

/** What some program would run as code, each with a phrase that says how. */
export function findSinks(commands: Command[]): Record<Carrier, Map<Origin, string>> {
  const sinks = { text: new Map<Origin, string>(), file: new Map<Origin, string>() };
  // Holes given to an earlier program. One that turns up again stands in a `$( )`, for what that program printed.
  const opened = new Set<Origin>();
  const assigned = new Map<string, Value>();
  const fedUpTo = new Map<number, number>();
  const numbers = new Set(["RANDOM", "OPTIND"]);
  const marked = { text: new Set<Value>(), file: new Set<Value>() };
  const valueFrom = (words: Word[]): Value => ({
    origins: words.flatMap(({ holes, variables }) => [...holes, ...variables.filter((name) => !assigned.has(name))]),
    sources: words.flatMap(({ variables }) => variables.flatMap((name) => assigned.get(name) ?? [])),
  });
  const mark = (words: Word[], how: string, carrier: Carrier = "text"): void => {
    const pending = [valueFrom(words)];
    for (const value of pending) {
      if (marked[carrier].has(value)) continue;
      marked[carrier].add(value);
      for (const origin of value.origins) {
        if (!sinks[carrier].has(origin)) sinks[carrier].set(origin, how);
        if (opened.has(origin)) sinks.file.set(origin, how);
      }
      for (const source of value.sources) pending.push(source);
    }
  };
  for (const [index, command] of commands.entries()) {
    const { words, stdin, input, pipeStart, evaluated } = command;
    if (evaluated) mark([evaluated], IN_ARITHMETIC);
    const start = programIndex(words);
    const [program, ...args] = words.slice(start);
    for (const [name, values] of assignments(words, start)) {
      if (numbers.has(name)) mark(values, IN_ARITHMETIC);
      assigned.set(name, valueFrom(values));
    }
    if (!program) continue;
    const name = baseName(program);
    mark([program], "the name of a command");
    mark(/^(\.|source)$/.test(name) ? args.slice(0, 1) : [program], "run as a script", "file");
    if (RUNS_ARGUMENTS.has(name)) mark(args, `given to ${name}`);
    if (name === "[[" && args.some(({ text }) => /^-(eq|ne|[lg][te])$/.test(text))) {
      const named = args.filter(({ text }) => /^\w+$/.test(text)).map(({ text }) => text);
      mark([...args, { ...newWord(), variables: named }], "compared as a number in [[ ]], which bash evaluates");
    }
    if (name === "let")
      mark([{ ...newWord(), variables: args.flatMap(({ text }) => namesInArithmetic(text)) }], IN_ARITHMETIC);
    mark(wordsTakenForNames(name, args), `given to ${name} as a name or a number, which bash evaluates`);
    // The key in `list=([key]=value)`.
    if (name === "")
      mark(
        args.filter(({ text }) => /^\[[^\]]*[\0$].*\]\+?=/.test(text)),
        IN_ARITHMETIC,
      );
    for (const declared of declaredNumbers(name, args)) numbers.add(declared);
    // Anywhere in the command, to see through `docker run image sh -c` and `find -exec sh -c`.
    for (const [at, word] of words.entries()) {
      const interpreter = interpreterOf(word);
      if (!interpreter) continue;
      const { code, script, readsStdin } = invocation(interpreter, words.slice(at + 1, at + 1 + MAX_OPTIONS));
      if (code) mark([code], `the program that ${baseName(word)} runs`);
      if (at !== start) continue;
      if (script) mark([script], `the script that ${name} runs`, "file");
      if (!readsStdin) continue;
      const feeders = commands.slice(fedUpTo.get(pipeStart) ?? pipeStart, index);
      fedUpTo.set(pipeStart, index);
      const how = `fed to ${name} as its program`;
      mark([...feeders.flatMap((feeder) => [...feeder.words, ...feeder.stdin]), ...stdin], how);
      mark([...feeders.flatMap(filesOf), ...(input ? [input] : [])], how, "file");
    }
    for (const { holes } of filesOf(command)) for (const hole of holes) opened.add(hole);
  }
  return sinks;
}

/** The words of a command that may name a file whose content it prints. */
function filesOf({ words, input }: Command): Word[] {
  const [program, ...args] = words.slice(programIndex(words));
  return [...(program && !READS_NO_FILE.test(baseName(program)) ? args : []), ...(input ? [input] : [])];
}

/** What some words expand to: their own origins, and what their other variables held at the time. */
interface Value {
  origins: Origin[];
  sources: Value[];
}

const IN_ARITHMETIC = 'evaluated by bash as a number or a name; $(printf %d "$value") gives a safe number';
const MAX_OPTIONS = 32;
const ASSIGNMENT = /^([A-Za-z_]\w*)\+?=/;
const RUNS_ARGUMENTS = new Set(["eval", "ssh", "trap", "watch", "alias", "let"]);
const READS_NO_FILE = /^(echo|printf|dirname|basename|realpath|for|export|local|readonly|declare)$/;
const WRAPPERS = /^(env|exec|command|builtin|sudo|doas|nohup|nice|time|timeout|xargs|setsid|stdbuf|busybox|npx)$/;

interface Interpreter {
  name: RegExp;
  /** The option after which the program's text comes. Without one, it is the first operand. */
  code?: RegExp;
  /** Options that take the next word. */
  valued: RegExp;
  /** Options with which it runs neither an operand nor its input. */
  inert?: RegExp;
}

const INTERPRETERS: Interpreter[] = [
  { name: /^((ba|da|a|z|k|mk|fi)?sh|su)$/, code: /^-[a-zA-Z]*c[a-zA-Z]*$/, valued: /^[-+][a-z]*[oO]$/, inert: /^-n$/ },
  {
    name: /^(node|nodejs|bun|tsx)$/,
    code: /^(-[ep]|-pe|--eval|--print)(=|$)/,
    valued: /^(-r|--require|--import)$/,
    inert: /^(-c|--check)$/,
  },
  { name: /^(python|pypy)[\d.]*$/, code: /^-[a-zA-Z]*c/, valued: /^-[WX]$/, inert: /^-m/ },
  { name: /^(perl|ruby)$/, code: /^-[a-z0-9]*[eE]/, valued: /^-[Ir]$/ },
  { name: /^php$/, code: /^-r/, valued: /^-d$/ },
  { name: /^[gmn]?awk$/, valued: /^-[vF]$/ },
];

function interpreterOf(word: Word): Interpreter | undefined {
  const name = baseName(word);
  return INTERPRETERS.find((interpreter) => interpreter.name.test(name));
}

function invocation(
  { code, valued, inert }: Interpreter,
  args: Word[],
): { code?: Word; script?: Word; readsStdin?: boolean } {
  let codeFollows = !code;
  for (let at = 0; at < args.length; at++) {
    const word = args[at] as Word;
    if (inert?.test(word.text)) return {};
    const option = code?.exec(word.text)?.[0];
    if (option && option !== word.text) return { code: word };
    if (option) codeFollows = true;
    else if (!codeFollows && /^(-|-s|\/dev\/stdin)$/.test(word.text)) break;
    else if (valued.test(word.text)) at++;
    else if (!code && word.text === "-f") return { script: args[at + 1] };
    else if (!word.text.startsWith("-")) return codeFollows ? { code: word } : { script: word };
  }
  return { readsStdin: true };
}

/** Skips assignments, and wrappers such as `env` or `timeout 5` with their options. */
function programIndex(words: Word[]): number {
  let wrapper = "";
  const index = words.findIndex((word, at) => {
    if (ASSIGNMENT.test(word.text)) return false;
    if (WRAPPERS.test(baseName(word))) {
      wrapper = baseName(word);
      return false;
    }
    if (!wrapper) return true;
    const before = words[at - 1]?.text ?? "";
    const isValue = /^-[uIgCnPskv]$/.test(before) || (wrapper === "timeout" && before === wrapper);
    return !isValue && !/^[-\d]/.test(word.text);
  });
  return index < 0 ? words.length : index;
}

function assignments(words: Word[], start: number): [name: string, values: Word[]][] {
  const program = words[start]?.text ?? "";
  if (program === "for") return [[words[start + 1]?.text ?? "", words.slice(start + 2)]];
  const candidates = /^(export|local|readonly|declare|typeset)$/.test(program) ? words : words.slice(0, start);
  return candidates.flatMap((word) => {
    const name = ASSIGNMENT.exec(word.text)?.[1];
    return name ? [[name, [word]]] : [];
  });
}

function baseName({ text }: Word): string {
  return text.slice(text.lastIndexOf("/") + 1);
}
