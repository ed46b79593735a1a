// Reads just enough of bash to split it into commands and words, and to tell how each value in it is quoted.
import { printsNumbers } from "./arithmetic.ts";
import { Cursor, HOLE, newWord, type Place, type Word } from "./cursor.ts";
import { WordReader } from "./words.ts";

export interface Command {
  words: Word[];
  /** Here-documents and here-strings. */
  stdin: Word[];
  /** The commands from this index up to this command feed it through a pipe. */
  pipeStart: number;
  /** The file after `<`. */
  input?: Word;
  /** Set on the empty commands that mark where a subshell starts and ends. */
  bracket?: "(" | ")";
  /** Set on the empty commands that stand for arithmetic: what bash evaluates there. */
  evaluated?: Word;
}

/** `places` has one entry for each HOLE, in order. The commands of a substitution come before the one that holds it. */
export function scanShell(source: string): { places: Place[]; commands: Command[] } {
  const cursor = new Cursor(source);
  const commands: Command[] = [];
  new ListReader(cursor, commands, false).read();
  return { places: cursor.places, commands };
}

const BLANKS = [" ", "\t", "\\\n"];
const OPENERS = new Set(["{", "if", "while", "until", "for", "case"]);
const CLOSERS = new Set(["}", "fi", "done", "esac"]);
const CONNECTIVES = new Set(["then", "else", "elif", "do", "!"]);
const REDIRECTION = /\d{0,3}(<<<|<<-?|[<>][&>|]?)/y;

interface Heredoc {
  delimiter: string;
  quoted: boolean;
  stripTabs: boolean;
  body: Word;
}

/** Reads commands up to the end, or when `nested` up to the `)` that closes a substitution. */
class ListReader {
  private readonly words: WordReader;
  private readonly heredocs: Heredoc[] = [];
  private readonly open: { opener: string; pipeStart: number }[] = [];
  private parentheses = 0;
  private command: Command;
  private inPattern = false;
  private afterPipe = false;

  constructor(
    private readonly cursor: Cursor,
    private readonly commands: Command[],
    private readonly nested: boolean,
  ) {
    this.words = new WordReader(cursor, {
      parenthesised: (word) => this.substitution(word),
      backticked: (source) => this.inSubshell(new Cursor(source), false),
      evaluated: (evaluated) => void commands.push({ words: [], stdin: [], pipeStart: commands.length, evaluated }),
    });
    this.command = { words: [], stdin: [], pipeStart: commands.length };
  }

  read(): void {
    const { cursor } = this;
    while (cursor.char) {
      if (cursor.take(...BLANKS) || (this.inTest() && cursor.take("&", "|", "(", ")", "<", ">"))) continue;
      if (cursor.char === "#") cursor.plainUpTo(cursor.endOf("\n"), "comment");
      else if (cursor.take("\n")) {
        this.finish(this.afterPipe);
        for (const heredoc of this.heredocs.splice(0)) this.heredocBody(heredoc);
      } else if (this.inPattern && cursor.take("(", "|")) continue;
      else if (this.inPattern && cursor.take(")")) this.inPattern = false;
      else if (cursor.char === ")" && this.nested && this.parentheses === 0) break;
      else if (!this.operator() && !this.redirection()) this.word();
    }
    this.finish();
    if (this.nested && this.heredocs.length > 0) cursor.giveUp("after a here-document that outlasts its $( )");
  }

  private operator(): boolean {
    const { cursor } = this;
    if (cursor.take(";;", ";&")) {
      this.finish();
      this.inPattern = this.open.at(-1)?.opener === "case";
    } else if (cursor.take("||", ";", "&")) this.finish();
    else if (cursor.take("|&", "|")) {
      this.finish(true);
      this.afterPipe = true;
    } else if (cursor.take("((")) this.words.arithmetic("inside (( ))", false);
    else if (cursor.take("(")) {
      this.parentheses++;
      this.open.push({ opener: "(", pipeStart: this.command.pipeStart });
      this.finish(true);
      this.mark("(");
      // The words of an array are arguments to nothing.
      if (cursor.source[cursor.at - 2] === "=") this.command.words.push(newWord());
    } else if (cursor.take(")")) {
      this.parentheses--;
      this.close();
      this.mark(")");
    } else return false;
    return true;
  }

  private word(): void {
    const { cursor, command } = this;
    const start = cursor.at;
    const word = this.words.word();
    const raw = cursor.source.slice(start, cursor.at);
    const first = command.words.length === 0;
    this.afterPipe = false;
    if (this.inPattern && raw !== "esac") return;
    if (first && CLOSERS.has(raw)) {
      this.inPattern = false;
      this.close();
    } else if (first && OPENERS.has(raw)) {
      this.open.push({ opener: raw, pipeStart: command.pipeStart });
      if (raw === "for" || raw === "case") command.words.push(word);
    } else if (raw === "in" && command.words.length === 2 && command.words[0]?.text === "case") {
      this.finish();
      this.inPattern = true;
    } else if (!first || !CONNECTIVES.has(raw)) command.words.push(word);
  }

  private redirection(): boolean {
    const { cursor, command } = this;
    const operator = cursor.match(REDIRECTION).replace(/^\d+/, "");
    if (!operator) return false;
    while (cursor.take(...BLANKS));
    const start = cursor.at;
    if (cursor.take("(")) {
      const word = newWord();
      this.substitution(word);
      command.words.push(word);
    } else if (operator === "<<<") command.stdin.push(this.words.word());
    else if (operator.startsWith("<<")) {
      const { text, expands } = cursor.refusing("in a here-document's delimiter", () => this.words.word());
      if (expands || text.includes(HOLE)) cursor.giveUp("after a here-document's delimiter that is not plain text");
      const quoted = /['"\\]/.test(cursor.source.slice(start, cursor.at));
      const body = newWord();
      command.stdin.push(body);
      this.heredocs.push({ delimiter: text, quoted, stripTabs: operator === "<<-", body });
    } else if (operator === "<") command.input = this.words.word();
    else if (!operator.endsWith("&")) this.words.word();
    else cursor.refusing(`after ${operator}, which bash expands twice`, () => this.words.word());
    return true;
  }

  private heredocBody({ delimiter, quoted, stripTabs, body }: Heredoc): void {
    const { cursor } = this;
    const { source } = cursor;
    let end = cursor.at;
    let after = end;
    for (let continued = false; end < source.length; end = after) {
      const line = source.slice(end, cursor.endOf("\n", end));
      after = Math.min(end + line.length + 1, source.length);
      if (!continued && (stripTabs ? line.replace(/^\t+/, "") : line) === delimiter && !line.includes(HOLE)) break;
      continued = !quoted && line.replaceAll("\\\\", "").endsWith("\\");
    }
    cursor.source = source.slice(0, end);
    if (quoted)
      cursor.refusing("in a here-document whose delimiter is quoted", () => cursor.plainUpTo(end, "bare", body));
    else while (cursor.char) this.words.piece("heredoc", body);
    cursor.source = source;
    cursor.at = after;
  }

  private substitution(word: Word): void {
    const { cursor, commands } = this;
    const [firstHole, firstCommand] = [cursor.places.length, commands.length];
    cursor.enclosed(")", () => this.inSubshell(cursor, true));
    const [last, ...earlier] = commands
      .slice(firstCommand)
      .filter(({ words }) => words.length > 0)
      .reverse();
    const piped = last && earlier.every(({ pipeStart }) => pipeStart === last.pipeStart);
    if (piped && printsNumbers(last.words)) return;
    for (let hole = firstHole; hole < cursor.places.length; hole++) word.holes.push(hole);
    const used = commands.slice(firstCommand).flatMap(({ words }) => words.flatMap(({ variables }) => variables));
    for (const name of new Set(used)) word.variables.push(name);
  }

  private inSubshell(cursor: Cursor, nested: boolean): void {
    this.mark("(");
    new ListReader(cursor, this.commands, nested).read();
    this.mark(")");
  }

  private mark(bracket: "(" | ")"): void {
    this.commands.push({ words: [], stdin: [], pipeStart: this.commands.length, bracket });
  }

  /** Inside bash's [[ ]], operators join tests and not commands. */
  private inTest(): boolean {
    const { words } = this.command;
    return words[0]?.text === "[[" && words.at(-1)?.text !== "]]";
  }

  private finish(keepPipe = false): void {
    const { command, commands } = this;
    if (command.words.length > 0 || command.stdin.length > 0) commands.push(command);
    this.command = { words: [], stdin: [], pipeStart: keepPipe ? command.pipeStart : commands.length };
  }

  /** What a compound command printed may go on into a pipe, so its commands stay among the feeders. */
  private close(): void {
    this.finish();
    this.command.pipeStart = this.open.pop()?.pipeStart ?? this.command.pipeStart;
  }
}
