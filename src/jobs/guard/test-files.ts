const COMMENT = /^[ \t]*(?:\/\/|#(?!\[|include)|--).*|(?<=^|\s)\/\*[\s\S]*?(?:\*\/|$(?![\s\S]))/gm;
/** `pattern.test(text)` declares nothing. */
const DECLARATION =
  /\b(?!(?<=\.)test\([\w.]+\))(?:it|test|describe)(?:\.\w+)*\s*[(`]|\b(?:def|func) [Tt]est|#\[(?:\w+::)?test\b|@Test\b/;
const ASSERTION = /\b(?:assert|expect)/;
/** A skip under a condition is how honest tests deal with platforms, and is left alone. */
const SKIP =
  /^[ \t]*(?:await )?(?:(?:it|test|describe|suite|context)(?:\.\w+)*\.(?:skip|fails|failing)(?:\.each)?\(\s*["'`[]|x(?:it|test|describe|context)\b[( ]|@(?:pytest\.mark\.|unittest\.)(?:skip|xfail|expectedFailure)\b|pytestmark *= *pytest\.mark\.skip\b|#\[ignore\b|@(?:Disabled|Ignore)\b)|["'`], *\{ *(?:skip|todo): *(?:true|["'])|\*testing\.T\) \{\s*t\.Skip/gm;
const FOCUS = /^[ \t]*(?:(?:it|test|describe|suite|context)(?:\.\w+)*\.only\b|f(?:it|describe)\(\s*["'`])/gm;

/** How a test file's new text checks less than the old, as far as a glance tells. `before` is read only on suspicion. */
export async function weakenedTest(
  after: string,
  before: () => Promise<string | undefined>,
): Promise<string | undefined> {
  const is = after.replace(COMMENT, "");
  const count = (text: string, marks: RegExp): number => text.match(marks)?.length ?? 0;
  if (DECLARATION.test(is) && count(is, SKIP) + count(is, FOCUS) === 0) return undefined;
  const was = (await before())?.replace(COMMENT, "") ?? "";
  if (count(is, FOCUS) > count(was, FOCUS)) return "is a test file, and now runs some tests to the exclusion of others";
  if (!was.trim()) return undefined;
  if (count(is, SKIP) > count(was, SKIP)) return "is a test file, and now skips a test";
  const gutted = DECLARATION.test(was) && !DECLARATION.test(is) && !ASSERTION.test(is);
  return !is.trim() || gutted ? "is a test file, and was emptied" : undefined;
}
