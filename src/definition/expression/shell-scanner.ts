// Reads just enough of sh (and of bash, which is sh on macOS) to tell how each value in a command is quoted.

/** Stands for an expression. No command can hold this character itself. */
export const HOLE = "\0";

export type Quoting = "bare" | "double" | "single" | "heredoc" | "comment";
export type Place = { quoting: Quoting } | { refused: string };

export interface Word {
  /** With quotes removed, and HOLE for everything that expands. */
  text: string;
  /** Numbers of the holes in it, those in its command substitutions included. */
  holes: number[];
  variables: string[];
}

export interface Command {
  words: Word[];
  /** Here-documents and here-strings. */
  stdin: Word[];
  /** The commands from this index up to this command feed it through a pipe. */
  pipeStart: number;
}

/** `places` has one entry for each HOLE, in order. */
export function scanShell(source: string): { places: Place[]; commands: Command[] } {
  const scanner = new Scanner(source);
  scanner.list(false);
  return scanner;
}

const MAX_DEPTH = 100;
const WORD_END = " \t\n;&|()<>";
const OPENERS = new Set(["{", "if", "while", "until", "for", "case"]);
const CLOSERS = new Set(["}", "fi", "done", "esac"]);
const CONNECTIVES = new Set(["then", "else", "elif", "do", "!"]);
const REDIRECTION = /<<<|<<-?|[<>][&>|]?/y;
const NAME = /[A-Za-z_]\w*/y;

interface Heredoc {
  delimiter: string;
  quoted: boolean;
  stripTabs: boolean;
  body: Word;
}

const newWord = (): Word => ({ text: "", holes: [], variables: [] });

class Scanner {
  readonly places: Place[] = [];
  readonly commands: Command[] = [];
  private at = 0;
  private depth = 0;
  private heredocs: Heredoc[] = [];
  /** Why holes are refused: inside one construct, or from some point to the end. */
  private refusal: string | undefined;
  private doubt: string | undefined;

  constructor(private source: string) {}

  /** Commands up to the end, or when `nested` up to the `)` that closes a substitution. */
  list(nested: boolean): void {
    const open: { opener: string; pipeStart: number }[] = [];
    let command: Command = { words: [], stdin: [], pipeStart: this.commands.length };
    let inPattern = false;
    let piped = false;
    const finish = (keepPipe = false): void => {
      if (command.words.length > 0 || command.stdin.length > 0) this.commands.push(command);
      command = { words: [], stdin: [], pipeStart: keepPipe ? command.pipeStart : this.commands.length };
    };
    const close = (): void => {
      finish();
      command.pipeStart = open.pop()?.pipeStart ?? command.pipeStart;
    };
    while (this.at < this.source.length) {
      const char = this.source.charAt(this.at);
      if (this.take(" ") || this.take("\t") || this.take("\\\n")) continue;
      if (char === "#") this.plainUpTo(this.endOf("\n"), "comment", newWord());
      else if (this.take("\n")) {
        finish(piped);
        this.heredocBodies();
      } else if (inPattern && "(|)".includes(char)) inPattern = this.source[this.at++] !== ")";
      else if (this.take(";;") || this.take(";&")) {
        finish();
        inPattern = open.at(-1)?.opener === "case";
      } else if (this.take("||") || this.take(";") || this.take("&")) finish();
      else if (this.take("|&") || this.take("|")) {
        finish(true);
        piped = true;
      } else if (this.take("((")) this.refusing("inside (( ))", () => this.balanced("(", ")", 2, false));
      else if (this.take("(")) {
        open.push({ opener: "(", pipeStart: command.pipeStart });
        finish(true);
      } else if (this.take(")")) {
        if (nested && !open.some(({ opener }) => opener === "(")) break;
        close();
      } else if (char === "<" || char === ">") this.redirection(command);
      else {
        const start = this.at;
        const word = this.word();
        const raw = this.source.slice(start, this.at);
        const first = command.words.length === 0;
        piped = false;
        if (inPattern && raw !== "esac") continue;
        if (/^\d+$/.test(raw) && /[<>]/.test(this.source.charAt(this.at))) continue;
        if (first && CLOSERS.has(raw)) {
          inPattern = false;
          close();
        } else if (first && OPENERS.has(raw)) {
          open.push({ opener: raw, pipeStart: command.pipeStart });
          if (raw === "for" || raw === "case") command.words.push(word);
        } else if (raw === "in" && command.words.length === 2 && command.words[0]?.text === "case") {
          finish();
          inPattern = true;
        } else if (!first || !CONNECTIVES.has(raw)) command.words.push(word);
      }
    }
    finish();
  }

  private redirection(command: Command): void {
    const operator = this.match(REDIRECTION);
    if (this.take("(")) {
      const word = newWord();
      this.substitution(word);
      command.words.push(word);
      return;
    }
    while (this.take(" ") || this.take("\t") || this.take("\\\n"));
    const start = this.at;
    if (operator === "<<<") command.stdin.push(this.word());
    else if (operator.startsWith("<<")) {
      const { text } = this.refusing("in a here-document's delimiter", () => this.word());
      const quoted = /['"\\]/.test(this.source.slice(start, this.at));
      const body = newWord();
      command.stdin.push(body);
      this.heredocs.push({ delimiter: text, quoted, stripTabs: operator === "<<-", body });
    } else if (operator.endsWith("&")) this.refusing(`after ${operator}, which bash expands twice`, () => this.word());
    else this.word();
  }

  private heredocBodies(): void {
    for (const { delimiter, quoted, stripTabs, body } of this.heredocs.splice(0)) {
      const { source } = this;
      let end = this.at;
      let after = end;
      for (let continued = false; end < source.length; end = after) {
        const lineEnd = this.endOf("\n", end);
        const line = source.slice(end, lineEnd);
        after = Math.min(lineEnd + 1, source.length);
        if (!continued && (stripTabs ? line.replace(/^\t+/, "") : line) === delimiter && !line.includes(HOLE)) break;
        continued = !quoted && /(?<!\\)(\\\\)*\\$/.test(line);
      }
      this.source = source.slice(0, end);
      if (quoted)
        this.refusing("in a here-document whose delimiter is quoted", () => this.plainUpTo(end, "bare", body));
      else while (this.at < end) this.piece("heredoc", body);
      this.source = source;
      this.at = after;
    }
  }

  private word(): Word {
    const word = newWord();
    while (this.at < this.source.length && !WORD_END.includes(this.source.charAt(this.at))) this.piece("bare", word);
    return word;
  }

  /** One character, or the whole construct that it opens. */
  private piece(quoting: "bare" | "double" | "heredoc", word: Word): void {
    if (this.take("\\\n")) return;
    if (this.take("\\")) this.refusing("after a backslash", () => this.plainUpTo(this.at + 1, quoting, word));
    else if (this.take("$")) this.nest(() => this.expansion(quoting, word));
    else if (this.take("`")) {
      word.text += HOLE;
      this.refusing("inside backticks (write $( ) instead)", () => this.escapedUpTo("`"));
    } else if (quoting === "bare" && this.take("'")) {
      this.quoted("'", () => this.plainUpTo(this.endOf("'"), "single", word));
    } else if (quoting === "bare" && this.take('"')) this.doubleQuoted(word);
    else this.plainUpTo(this.at + 1, quoting, word);
  }

  private doubleQuoted(word: Word): void {
    this.quoted('"', () => {
      while (this.at < this.source.length && this.source[this.at] !== '"') this.piece("double", word);
    });
  }

  private quoted(mark: string, scan: () => void): void {
    const first = this.places.length;
    scan();
    if (!this.take(mark)) this.places.fill({ refused: `after a ${mark} that is never closed` }, first);
  }

  /** What follows a `$`. */
  private expansion(quoting: Quoting, word: Word): void {
    while (this.take("\\\n"));
    const inQuotes = quoting !== "bare";
    if (this.take("((")) this.refusing("inside $(( ))", () => this.balanced("(", ")", 2, inQuotes));
    else if (this.take("(")) this.substitution(word);
    else if (this.take("[")) this.refusing("inside $[ ]", () => this.balanced("[", "]", 1, inQuotes));
    else if (this.take("{")) {
      word.variables.push(this.match(NAME));
      this.refusing("inside ${ }", () => this.balanced("", "}", 1, inQuotes));
    } else if (!inQuotes && this.take("'")) {
      const start = this.at;
      this.refusing("inside $' '", () => this.escapedUpTo("'"));
      if (this.source.slice(start, this.at - 1).includes("'"))
        this.doubt = "after $'\\'', which shells read differently";
    } else if (!inQuotes && this.take('"')) this.refusing('inside $" "', () => this.doubleQuoted(word));
    else if (this.source[this.at] === HOLE)
      this.refusing("after a $", () => this.plainUpTo(this.at + 1, quoting, word));
    else if (!this.take("$")) word.variables.push(this.match(NAME));
    word.text += HOLE;
  }

  private substitution(word: Word): void {
    const [firstHole, firstCommand, waiting] = [this.places.length, this.commands.length, this.heredocs];
    this.heredocs = [];
    this.nest(() => this.list(true));
    if (this.heredocs.length > 0) this.doubt = "after a here-document that outlasts its $( )";
    this.heredocs = waiting;
    for (let hole = firstHole; hole < this.places.length; hole++) word.holes.push(hole);
    const inner = this.commands.slice(firstCommand).flatMap(({ words }) => words.flatMap(({ variables }) => variables));
    word.variables = [...new Set([...word.variables, ...inner])];
  }

  private balanced(opener: string, closer: string, count: number, inQuotes: boolean): void {
    const word = newWord();
    for (let open = count; open > 0 && this.at < this.source.length; ) {
      if (opener && this.take(opener)) open++;
      else if (this.take(closer)) open--;
      else if (this.take('"')) this.doubleQuoted(word);
      else {
        if (inQuotes && this.source[this.at] === "'" && !/^'[^'"}]*'/.test(this.source.slice(this.at, this.at + 200))) {
          this.doubt = `after a lone ' in "\${ }", which shells read differently`;
        }
        this.piece(inQuotes ? "double" : "bare", word);
      }
    }
  }

  private escapedUpTo(mark: string): void {
    let end = this.at;
    while (end < this.source.length && this.source[end] !== mark) end += this.source[end] === "\\" ? 2 : 1;
    this.plainUpTo(end + 1, "bare", newWord());
  }

  /** Text in which nothing but a hole is special. */
  private plainUpTo(end: number, quoting: Quoting, word: Word): void {
    const text = this.source.slice(this.at, end);
    const refused = this.doubt ?? this.refusal;
    for (let at = text.indexOf(HOLE); at >= 0; at = text.indexOf(HOLE, at + 1)) {
      word.holes.push(this.places.length);
      this.places.push(refused ? { refused } : { quoting });
    }
    word.text += text;
    this.at += text.length;
  }

  private nest(scan: () => void): void {
    if (++this.depth <= MAX_DEPTH) scan();
    else this.doubt = "in a command that is nested this deeply";
    this.depth--;
  }

  private refusing<T>(where: string, scan: () => T): T {
    const before = this.refusal;
    this.refusal ??= where;
    const result = scan();
    this.refusal = before;
    return result;
  }

  private take(text: string): boolean {
    const found = this.source.startsWith(text, this.at);
    if (found) this.at += text.length;
    return found;
  }

  private match(pattern: RegExp): string {
    pattern.lastIndex = this.at;
    const text = pattern.exec(this.source)?.[0] ?? "";
    this.at += text.length;
    return text;
  }

  private endOf(mark: string, from: number = this.at): number {
    const index = this.source.indexOf(mark, from);
    return index < 0 ? this.source.length : index;
  }
}
