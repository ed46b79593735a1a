import { type Expr, Lexer, Parser, ExpressionError as SyntaxFault } from "@actions/expressions";
import { ErrorType, MAX_EXPRESSION_LENGTH } from "@actions/expressions/errors";
import type { Token } from "@actions/expressions/lexer";
import { cached } from "../../../model/cache.ts";
import { messageOf } from "../../../model/errors.ts";
import { oneLine } from "../../../model/text.ts";
import { CONTEXT_NAMES, ExpressionError } from "./context.ts";

export interface Expression {
  tree: Expr;
  source: string;
  /** Where its `${{` stands in the template. */
  offset: number;
  /** Where `source` starts in the template. */
  start: number;
}

export interface Fault {
  message: string;
  offset: number;
}

/** Literal text and expressions alternate, so there is one more of `texts`. */
export interface ParsedTemplate {
  texts: string[];
  expressions: Expression[];
  faults: Fault[];
}

const OPEN = "${{";
const EXTRA_FUNCTIONS = [{ name: "get", minArgs: 2, maxArgs: 2 }];
const MAX_CACHED = 100_000;

export const parseTemplate: (template: string) => ParsedTemplate = cached(split, MAX_CACHED);

/** A condition is one expression, bare or inside `${{ }}`. */
export function parseCondition(text: string): ParsedTemplate {
  const parsed = isTemplate(text) ? parseTemplate(text) : shift(parseTemplate(`${OPEN}${text}}}`), -OPEN.length);
  if (parsed.faults.length > 0 || (parsed.expressions.length === 1 && !parsed.texts.join("").trim())) return parsed;
  const message = `a condition is one expression, and text around \${{ }} would make it always true; put all of it inside one \${{ }}`;
  return { ...parsed, faults: [{ message, offset: 0 }] };
}

export function withoutFaults(parsed: ParsedTemplate): ParsedTemplate {
  if (parsed.faults[0]) throw new ExpressionError(parsed.faults[0].message);
  return parsed;
}

/** Whether rendering could change the text. */
export function isTemplate(text: string): boolean {
  return text.includes(OPEN);
}

/** The template that renders to exactly `text`. */
export function escapeTemplate(text: string): string {
  return text.replaceAll(OPEN, () => `$${OPEN}`);
}

/** Where in the template the token at this line and column of the expression stands. */
export function offsetOf(
  { source, start }: { source: string; start: number },
  position: { line: number; column: number },
): number {
  let lineStart = 0;
  for (let line = 0; line < position.line; line++) lineStart = source.indexOf("\n", lineStart) + 1;
  return start + Math.min(lineStart + position.column, source.length);
}

function split(template: string): ParsedTemplate {
  const parsed: ParsedTemplate = { texts: [], expressions: [], faults: [] };
  let text = "";
  let at = 0;
  for (let offset = template.indexOf(OPEN); offset >= 0; offset = template.indexOf(OPEN, at)) {
    const start = offset + OPEN.length;
    if (template[offset - 1] === "$") {
      text += template.slice(at, offset - 1) + OPEN;
      at = start;
      continue;
    }
    const end = closeOf(template, start);
    if (end < 0) {
      const message = `\${{ is never closed; end it with }}, close its quotes, or write $\${{ for the text itself`;
      parsed.faults.push({ message, offset });
      break;
    }
    const result = parse(template.slice(start, end), offset, start);
    if ("tree" in result) {
      parsed.texts.push(text + template.slice(at, offset));
      parsed.expressions.push(result);
      text = "";
    } else parsed.faults.push(result);
    at = end + 2;
  }
  parsed.texts.push(text + template.slice(at));
  return parsed;
}

function closeOf(template: string, start: number): number {
  let quoted = false;
  for (let at = start; at < template.length; at++) {
    if (template[at] === "'") quoted = !quoted;
    else if (!quoted && template.startsWith("}}", at)) return at;
  }
  return -1;
}

function parse(source: string, offset: number, start: number): Expression | Fault {
  if (!source.trim()) return { message: "the expression is empty", offset };
  if (source.length > MAX_EXPRESSION_LENGTH) {
    return { message: `an expression may have at most ${MAX_EXPRESSION_LENGTH} characters`, offset };
  }
  try {
    const tree = new Parser(tokensOf(source), CONTEXT_NAMES, EXTRA_FUNCTIONS).parse();
    return { tree, source, offset, start };
  } catch (error) {
    const cause = oneLine(messageOf(error).replace(/\. Located at position.*/s, ""));
    return {
      message: `cannot read the expression "${oneLine(source, 80)}": ${cause}${adviceFor(error, source)}`,
      offset: error instanceof SyntaxFault ? offsetOf({ source, start }, error.pos) : offset,
    };
  }
}

/** The lexer knows only ASCII names that start with a letter, so it reads stand-ins for `étape` and `steps.1`. */
function tokensOf(source: string): Token[] {
  const plain = source.replace(/'[^']*'|[\p{L}\p{M}]|(?<=\bsteps\.)\d/gu, (found) =>
    /^['A-Za-z]/.test(found) ? found : "_".repeat(found.length),
  );
  const { tokens } = new Lexer(plain).lex();
  let at = 0;
  for (const token of tokens) {
    const start = plain.indexOf(token.lexeme, at);
    at = start + token.lexeme.length;
    token.lexeme = source.slice(start, at);
  }
  return tokens;
}

function adviceFor(error: unknown, source: string): string {
  const code = source.replace(/'[^']*'/g, "");
  if (/["‘’“”]/.test(code)) return "; text in an expression takes plain single quotes, as in 'done'";
  if (/\.\d/.test(code.replace(/(?<![\w.-])\d+\.\d+/g, "")))
    return "; an index, or a name that starts with a digit, goes in brackets: [0], ['2nd']";
  if (/[^=!<>]=[^=]/.test(code)) return "; compare with ==";
  if (!(error instanceof SyntaxFault)) return "";
  const kind = (error as unknown as { typ: ErrorType }).typ;
  if (kind === ErrorType.ErrorUnrecognizedContext) {
    return `; an expression reads ${CONTEXT_NAMES.join(", ")}, and $\${{ gives the text \${{`;
  }
  if (kind === ErrorType.ErrorUnrecognizedFunction) {
    return "; the functions are case, contains, endsWith, format, fromJSON, get, join, startsWith and toJSON";
  }
  return "";
}

function shift({ texts, expressions, faults }: ParsedTemplate, by: number): ParsedTemplate {
  return {
    texts,
    expressions: expressions.map((expression) => ({ ...expression, offset: 0, start: expression.start + by })),
    faults: faults.map((fault) => ({ ...fault, offset: Math.max(0, fault.offset + by) })),
  };
}
