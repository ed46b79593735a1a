import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { strictShell } from "../../../src/system/process/script.ts";
import { which } from "../../../src/system/process/which.ts";
import { ExpressionError, renderShell, shellFaults } from "../../../src/workflow/definition/expression/index.ts";
import { seeded } from "../../support/fuzz.ts";
import { scratch } from "../../support/project.ts";

const SHELLS = ["/bin/sh", "/bin/bash"].filter(existsSync);
const fill = (text, expression = "inputs.v") => text.replaceAll("§", () => `\${{ ${expression} }}`);
const render = (text, v) => renderShell(fill(text), { inputs: { v }, env: {} });
const sh = (shell, script, cwd) =>
  spawnSync(shell, ["-c", script], { cwd, encoding: "utf8", env: { PATH: "/usr/bin:/bin" } });
const pieces = (units, maxLength) => fc.string({ unit: fc.constantFrom(...units), maxLength, size: "max" });

/** Each command, and what it prints with § standing for the value. */
const PLACES = [
  ["printf '<%s>' §", "<§>"],
  ["printf '<%s>' a§b§", "<a§b§>"],
  [`printf '<%s>' "it's § $unset§"`, "<it's § §>"],
  [`printf '<%s>' 'say "§" $x'`, '<say "§" $x>'],
  [`printf '<%s>' "$(printf '%s.' § "§" '§')"`, "<§.§.§.>"],
  [`printf '<%s>' "$(case a in (b) ;; a) printf '%s.' §;; esac) §"`, "<§. §>"],
  [`x=§; printf '<%s>' "$x" \\' § # it's §`, "<§><'><§>"],
  [`printf '<%s>' "\${unset:-"}"}" $((1 << (2))) \`echo a\` a#§`, "<}><4><a><a#§>"],
  [`cat <<EOF; cat <<-'B'\n'§' "§" $(printf '%s.' §)\nEOF\n\tit's\n\tB\nprintf '<%s>' §`, `'§' "§" §.\nit's\n<§>`],
  [`f() { printf '<%s>' § "$1"; }; for x in §; do f "$x"; done`, "<§><§>"],
];

test("a value arrives byte for byte wherever it stands, and nothing runs", () => {
  const cwd = scratch();
  const [template, printed] = [PLACES.map(([command]) => command).join("\n"), PLACES.map(([, out]) => out).join("")];
  expect(shellFaults(fill(template, "steps.a.output"))).toEqual([]);
  const nasty = [
    "'",
    '"',
    "\n",
    "\\",
    "`touch x`",
    "$(touch x)",
    "*",
    "${{ env.HOME }}",
    " ",
    "\nEOF\n",
    "é",
    "$&",
    "-n",
    "~",
  ];
  const values = fc.oneof(pieces(nasty, 8), fc.string({ unit: "grapheme" }));
  const property = fc.property(values, (value) => {
    for (const shell of SHELLS) {
      expect(sh(shell, render(template, value).script, cwd).stdout).toBe(printed.replaceAll("§", () => value));
    }
  });
  fc.assert(property, { ...seeded(3, 40), examples: [[""], [nasty.join("")]] });
  expect(readdirSync(cwd)).toEqual([]);
});

test("the display is the command as a person would have typed it", () => {
  expect(render(`sh § "§" '§'`, "./check.sh").display).toBe(`sh ./check.sh "./check.sh" './check.sh'`);
  const { display } = render(`printf '<%s>' § "§" '§'`, `it's "$x"`);
  expect(sh("/bin/sh", display).stdout).toBe(`<it's "$x">`.repeat(3));
});

test.each([
  ["echo `echo §`", /backticks/],
  ["echo $((§ + 1))", /\$\(\( \)\)/],
  ["(( § ))", /\(\( \)\)/],
  ['echo "${x:-§}"', /inside \$\{ \}/],
  ["echo $'§'", /inside \$' '/],
  ["echo $'\\'' §", /differently/],
  ["cat <<'E'\n§\nE", /delimiter is quoted/],
  ["cat <<§\nx", /delimiter/],
  ["echo \\§", /backslash/],
  ["echo $\\\n§", /after a \$/],
  ["echo >&§", /twice/],
  ['echo "§', /closing " is missing/],
  [`${"$(".repeat(5000)}§`.replaceAll("$(", "$( "), /deeply/],
])("place %# is refused by lint and at run time", (command, message) => {
  const template = fill(command);
  expect(shellFaults(template)).toMatchObject([
    { message: expect.stringMatching(message), offset: template.indexOf("${{") },
  ]);
  expect(() => render(command, "x")).toThrow(message);
});

test.each([
  "§ --flag",
  "A=1 env -u B timeout 5 ./§",
  "if true; then §; fi",
  "sh -c §",
  "/bin/bash -o pipefail -ec 'echo §'",
  'docker run image sh -c "echo §"',
  'eval "$(echo §)"',
  "ssh host ls §",
  "node -e \"console.log('§')\"",
  "node --eval=§",
  "python3 -c §",
  "awk -F , '{ print § }'",
  "echo § | tr a b |\n sh",
  "{ echo §; echo; } | bash -s",
  "sh <<E\n§\nE",
  "cat <<E | python3 -\n§\nE",
  'x=§; y="$x"; sh -c "${y}"',
  "[[ § -gt 1 ]]",
])("%j may take an input but not a step's output", (command) => {
  expect(shellFaults(fill(command))).toEqual([]);
  for (const source of ["steps.a.output", "previous.summary", "format('{0}', item)"]) {
    expect(shellFaults(fill(command, source))).toMatchObject([{ message: expect.stringContaining("run as code") }]);
  }
  expect(shellFaults(fill(command, "item"), { untrusted: () => undefined })).toEqual([]);
});

test.each([
  `sh -c 'echo "$1"' sh §`,
  "node -e 'console.log(process.argv[1])' §",
  "echo § | node script.js",
  "echo § | python3 -m json.tool",
  "echo §; sh",
  "X=§ env Y=§ make > §",
  "awk -v x=§ '{ print x }' §",
  "case § in §) echo;; esac",
  "command -v §",
  "files=(§ §)",
  "[[ -n a && § == b ]]",
  '[ § -gt 1 ] && grep -e § "$(dirname §)"',
])("%j keeps a step's output as data", (command) => {
  expect(shellFaults(fill(command, "steps.a.output"))).toEqual([]);
});

const BASH = which("bash", process.env);
const underBash = (command, cwd) => {
  const [program, ...args] = strictShell(BASH);
  spawnSync(program, [...args, render(command, "a[$(touch ran)]").script], { cwd, env: { PATH: "/usr/bin:/bin" } });
  return readdirSync(cwd);
};

test.each([
  "n=§; echo $((n + 1))",
  'n=§; m=$n; echo "$(( $m * 2 ))" > /dev/null',
  "n=§; echo $(( $(echo $n) ))",
  "n=§; (( n > 1 ))",
  "n=§; for ((i = 0; i < n; i++)); do :; done",
  "n=§; echo $[n]",
  "n=§; let m=n+1",
  "n=§; [[ n -gt 1 ]]",
  "n=§; cat <<E\n$((n))\nE",
  "n=§; s=abc; echo ${s:n}",
  "n=§; s=abc; echo ${s:0:$n}",
  "n=§; s=(a b); echo ${s[n]}",
  "n=§; echo ${!n}",
  "n=§; echo ${n@P}",
  "n=$(echo §; wc -l </dev/null); echo $((n))",
  "s=([§]=1)",
  "s[§]=1",
  "declare -i n=§",
  "declare -i n; n=§",
  "declare §=1",
  "f() { local -n r=§; echo $r; }; f",
  "echo | read -r §",
  "printf -v § x",
  "printf § x",
  "a=(1); unset §",
  "[ -v § ]",
  "[[ -v § ]]",
])("%j is refused with a step's output, which bash would evaluate", (command) => {
  expect(shellFaults(fill(command, "steps.a.output"))).toMatchObject([
    { message: expect.stringContaining("run as code") },
  ]);
});

test("a variable that holds a step's output is refused in arithmetic", () => {
  expect(shellFaults("echo $((N + 1))", { tainted: new Map([["N", "text"]]) })).toHaveLength(1);
});

test.each([
  "n=$(printf %d §); echo $((n + 1))",
  "n=$(echo § | wc -c); echo $((n + 1))",
  "n=§; echo $(( $(echo $n | grep -c a) + ${#n} ))",
  'n=§; echo "${n:-0}" "${n:1:2}" "${n#a}" "${n/a/b}" "${!n*}"',
  'n=§; [ "$n" -gt 1 ]',
  'f() { local n=§; declare m="$n"; export E=§; }; f',
  "echo | read -r -p § n; printf -v n %s §",
  "echo {a,§} {1..§} {§}",
  "[[ § == § && a =~ § ]]",
  's=(§ [1]=§); echo "${s[@]}" "${!s[@]}"',
])("%j keeps a step's output as text under bash", (command) => {
  expect(shellFaults(fill(command, "steps.a.output"))).toEqual([]);
  if (BASH) expect(underBash(command, scratch())).toEqual([]);
});

test.runIf(BASH)("bash does run a value that it evaluates", () => {
  expect(underBash("n=§; echo $((n + 1))", scratch())).toEqual(["ran"]);
});

test("a value that no command line can carry names the way out", () => {
  expect(() => render("echo §", "x".repeat(130_000))).toThrow(/too large.*steps\.<id>\.file/);
  expect(() => render("echo §", "a\0b")).toThrow(/NUL.*steps\.<id>\.file/);
});

const SYNTAX = [
  "§",
  "§",
  "'",
  '"',
  "`",
  "\\",
  "$",
  "$(",
  "$((",
  "${x:-",
  "}",
  "(",
  ")",
  "#",
  " ",
  "\n",
  "<<E",
  "\nE\n",
  ";",
  "|",
  "a",
];

test("the scanner places or refuses every value in any text", () => {
  const property = fc.property(
    pieces([...SYNTAX, "case a in ", "esac", ";;", "sh ", "<", "{ ", "$'", "(("], 30),
    (command) => {
      const faults = shellFaults(fill(command));
      try {
        render(command, "v");
      } catch (error) {
        return error instanceof ExpressionError && faults.length > 0;
      }
      return faults.length === 0;
    },
  );
  fc.assert(property, seeded(4, 3000));
});

test("in any command that lint accepts, a hostile value behaves as a plain word does", () => {
  const cwd = scratch();
  const value = `a  'b" \\ $(touch x) \`touch x\` ; touch x #`;
  const wrap = (inner) => [`"${inner}"`, `'${inner}'`, `"$(printf '<%s>' ${inner})"`, `"$(cat <<E\n${inner}\nE\n)"`];
  const { text } = fc.letrec((tie) => ({
    text: fc.array(tie("part"), { minLength: 1, maxLength: 3 }).map((parts) => parts.join("")),
    part: fc.oneof(
      { maxDepth: 3 },
      fc.constantFrom("§", "§", "§", " ", "a", "\\'", '\\"', "\\\\", "#", "${x:-a}", "$((1))", "\\\n"),
      fc.tuple(tie("text"), fc.nat(3)).map(([inner, kind]) => wrap(inner)[kind]),
    ),
  }));
  const property = fc.property(text, (argument) => {
    const command = `printf '<%s>' ${argument}`;
    fc.pre(command.includes("§") && shellFaults(fill(command)).length === 0);
    const plain = sh("/bin/sh", command.replaceAll("§", "WORD"), cwd);
    fc.pre(plain.status === 0 && !plain.stderr);
    expect(sh("/bin/sh", render(command, "WORD").script, cwd).stdout).toBe(plain.stdout);
    // Output of an unquoted $( ) is split by the author's own choice.
    const printed = sh("/bin/sh", render(command, value).script, cwd).stdout;
    expect(printed.replace(/><| /g, "")).toBe(plain.stdout.replaceAll("WORD", () => value).replace(/><| /g, ""));
  });
  fc.assert(property, seeded(5, 80));
  expect(readdirSync(cwd)).toEqual([]);
});
