import type { Expr } from "@actions/expressions";
import {
  Binary,
  ContextAccess,
  FunctionCall,
  Grouping,
  IndexAccess,
  Literal,
  Logical,
  Unary,
} from "@actions/expressions/ast";
import { literalOf, textOf } from "./evaluator.ts";
import { type Expression, type Fault, isTemplate, offsetOf, parseCondition, parseTemplate } from "./template.ts";

export interface Reference {
  /** Such as ["steps", "a", "output", "x"]. Null stands for a computed name or `*`. */
  path: (string | null)[];
  offset: number;
  /** The text on the other side of an == or a !=. */
  comparedWith?: string;
}

/** What a template reads, and what is wrong with it whatever the values. With `bare`, the text is a condition. */
export function analyse(text: string, options: { bare?: boolean } = {}): { references: Reference[]; faults: Fault[] } {
  if (!options.bare && !isTemplate(text)) return { references: [], faults: [] };
  const { expressions, faults } = options.bare ? parseCondition(text) : parseTemplate(text);
  const references = expressions.flatMap((expression) => referencesOf(expression));
  return { references, faults: [...faults, ...references.flatMap(wholeContextFault)] };
}

/** With `carried`, only those whose text can end up in the result: not what is merely tested. */
export function referencesOf(expression: Expression, { carried = false } = {}): Reference[] {
  const references: Reference[] = [];
  // Operators chain to the left without limit, so the walk keeps its own stack.
  const pending: Expr[] = [expression.tree];
  let compared: Map<Expr, string> | undefined;
  for (let node = pending.pop(); node; node = pending.pop()) {
    const comparedWith = compared?.get(node);
    const path: Reference["path"] = [];
    while (node instanceof IndexAccess || node instanceof Grouping) {
      if (node instanceof IndexAccess) {
        path.unshift(node.index instanceof Literal ? textOf(literalOf(node.index)) : null);
        if (!carried) pending.push(node.index);
      }
      node = node instanceof IndexAccess ? node.expr : node.group;
    }
    if (node instanceof ContextAccess) {
      const offset = offsetOf(expression, node.name.range.start);
      references.push({ path: [node.name.lexeme.toLowerCase(), ...path], offset, comparedWith });
    } else if (carried) pending.push(...carriedBy(node));
    else if (node instanceof Unary) pending.push(node.expr);
    else if (node instanceof Binary) {
      pending.push(node.left, node.right);
      const [value, other] = node.left instanceof Literal ? [node.right, node.left] : [node.left, node.right];
      const text = other instanceof Literal && /^[=!]=$/.test(node.operator.lexeme) && literalOf(other);
      if (typeof text === "string") compared = (compared ?? new Map()).set(value, text);
    } else if (node instanceof Logical || node instanceof FunctionCall) pending.push(...node.args);
  }
  return references.sort((a, b) => a.offset - b.offset);
}

function carriedBy(node: Expr): Expr[] {
  if (node instanceof Logical) return node.operator.lexeme === "&&" ? node.args.slice(-1) : node.args;
  return node instanceof FunctionCall && !TESTS.test(node.functionName.lexeme) ? node.args : [];
}

const TESTS = /^(?:contains|startsWith|endsWith)$/i;

function wholeContextFault({ path, offset }: Reference): Fault[] {
  if (path.length > 1) return [];
  if (path[0] === "env") return [{ message: "env is read one variable at a time, as in env.HOME", offset }];
  if (path[0] === "steps") return [{ message: "steps is read one step at a time, as in steps.build.output", offset }];
  return [];
}
