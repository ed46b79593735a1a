import { namesInArithmetic, namesInParameter } from "./arithmetic.ts";
import { type Cursor, HOLE, newWord, type Quoting, type Word } from "./cursor.ts";

const WORD_END = " \t\n;&|()<>";
const ESCAPED_IN_QUOTES = '$`"\\';
const NAME = /[A-Za-z_]\w*/y;

/** Reads the commands inside a word. */
interface Substitutions {
  /** Those after a `$(`. What they use is noted in the word. */
  parenthesised(word: Word): void;
  backticked(source: string): void;
  /** bash evaluates the values in this word. */
  evaluated(word: Word): void;
}

/** Reads quotes and expansions. */
export class WordReader {
  constructor(
    private readonly cursor: Cursor,
    private readonly substitutions: Substitutions,
  ) {}

  word(): Word {
    const word = newWord();
    while (this.cursor.char && !WORD_END.includes(this.cursor.char)) this.piece("bare", word);
    return word;
  }

  /** One character, or the whole construct that it opens. */
  piece(quoting: "bare" | "double" | "heredoc", word: Word): void {
    const { cursor } = this;
    const plain = (): void => cursor.plainUpTo(cursor.at + 1, quoting, word);
    if (cursor.take("\\\n")) return;
    if (cursor.take("\\")) {
      if (quoting !== "bare" && !ESCAPED_IN_QUOTES.includes(cursor.char)) word.text += "\\";
      cursor.refusing("after a backslash", plain);
    } else if (cursor.char === "$" || cursor.char === "`") {
      const [before, start] = [word.text, cursor.at];
      if (cursor.take("$")) this.expansion(quoting, word);
      else if (cursor.take("`")) this.backticks();
      word.text = before + cursor.source.slice(start, cursor.at);
      word.expands = true;
    } else if (quoting === "bare" && cursor.take("'")) {
      cursor.enclosed("'", () => cursor.plainUpTo(cursor.endOf("'"), "single", word));
    } else if (quoting === "bare" && cursor.take('"')) this.doubleQuoted(word);
    else plain();
  }

  /** What follows `((`. */
  arithmetic(where: string, inQuotes: boolean): void {
    this.evaluating(where, namesInArithmetic, (word) => {
      this.upTo(")", "(", inQuotes, word);
      this.upTo(")", "(", inQuotes, word);
    });
  }

  /** Reads a construct in which no value may stand, and notes what bash evaluates there. */
  private evaluating(where: string, namesIn: (source: string) => string[], read: (word: Word) => void): void {
    const { cursor } = this;
    const [start, word] = [cursor.at, newWord()];
    cursor.refusing(where, () => read(word));
    word.variables = [...word.variables, ...namesIn(cursor.source.slice(start, cursor.at))];
    if (word.variables.length > 0) this.substitutions.evaluated(word);
  }

  private doubleQuoted(word: Word): void {
    this.cursor.enclosed('"', () => {
      while (this.cursor.char && this.cursor.char !== '"') this.piece("double", word);
    });
  }

  /** What follows a `$`. */
  private expansion(quoting: Quoting, word: Word): void {
    const { cursor } = this;
    const inQuotes = quoting !== "bare";
    while (cursor.take("\\\n"));
    if (cursor.take("((")) this.arithmetic("inside $(( ))", inQuotes);
    else if (cursor.take("(")) this.substitutions.parenthesised(word);
    else if (cursor.take("["))
      this.evaluating("inside $[ ]", namesInArithmetic, (inner) => this.upTo("]", "[", inQuotes, inner));
    else if (cursor.take("{")) {
      this.evaluating("inside ${ }", namesInParameter, () => {
        word.variables.push(cursor.match(NAME));
        this.upTo("}", undefined, inQuotes, newWord());
      });
    } else if (!inQuotes && cursor.take("'")) {
      const text = cursor.refusing("inside $' '", () => this.escapedUpTo("'"));
      if (text.includes("'")) cursor.giveUp("after $'\\'', which shells read differently");
    } else if (!inQuotes && cursor.take('"')) cursor.refusing('inside $" "', () => this.doubleQuoted(word));
    else if (cursor.char === HOLE) cursor.refusing("after a $", () => cursor.plainUpTo(cursor.at + 1, quoting, word));
    else if (!cursor.take("$")) word.variables.push(cursor.match(NAME));
  }

  private backticks(): void {
    const text = this.cursor.refusing("inside backticks (write $( ) instead)", () => this.escapedUpTo("`"));
    this.substitutions.backticked(text.replace(/\\([$`\\])/g, "$1").replaceAll(HOLE, ""));
  }

  private upTo(closer: string, opener: string | undefined, inQuotes: boolean, word: Word): void {
    const { cursor } = this;
    cursor.enclosed(closer, () => {
      while (cursor.char && cursor.char !== closer) {
        if (opener && cursor.take(opener)) this.upTo(closer, opener, inQuotes, word);
        else if (cursor.take('"')) this.doubleQuoted(word);
        else if (inQuotes && cursor.take("'")) {
          if (!cursor.match(/[^'"`$\\()}\0]*'/y))
            cursor.giveUp(`after a ' inside "\${ }", which shells read differently`);
        } else this.piece(inQuotes ? "double" : "bare", word);
      }
    });
  }

  private escapedUpTo(mark: string): string {
    const { cursor } = this;
    const word = newWord();
    let end = cursor.at;
    while (end < cursor.source.length && cursor.source[end] !== mark) end += cursor.source[end] === "\\" ? 2 : 1;
    cursor.enclosed(mark, () => cursor.plainUpTo(end, "bare", word));
    return word.text;
  }
}
