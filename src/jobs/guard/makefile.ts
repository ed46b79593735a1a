export interface MakeRun {
  includes: string[];
  /** sh source, one entry for each line that make would run. */
  recipes: string[];
}

/** What a makefile includes, and what it runs for `targets` and their prerequisites. Only plain rules are read. */
export function readMakefile(text: string, targets: readonly string[]): MakeRun {
  const variables = new Map([["MAKE", "make"]]);
  const expand = (line: string): string =>
    line.replace(/\$\$|\$[({](\w+)[)}]/g, (all, name?: string) => (name ? (variables.get(name) ?? all) : "$"));
  const rules = new Map<string, { needs: string[]; lines: string[] }[]>();
  const includes: string[] = [];
  let lines: string[] = [];
  for (const line of text.replace(/\\\r?\n/g, " ").split(/\r?\n/)) {
    const [, variable, value = ""] = /^(?:export +)?(\w+) *[:?]*= *(.*)/.exec(line) ?? [];
    const [, included] = /^[-s]?include +([^#]*)/.exec(line) ?? [];
    const [, names, needs = "", inline] = /^([^#:=]+)::?([^#;]*)(?:;(.*))?/.exec(line) ?? [];
    if (line.startsWith("\t")) lines.push(line);
    else if (variable) variables.set(variable, expand(value));
    else if (included) includes.push(...wordsOf(expand(included)));
    else if (names) {
      lines = inline ? [inline] : [];
      const rule = { needs: wordsOf(expand(needs)), lines };
      for (const name of wordsOf(expand(names))) rules.set(name, [...(rules.get(name) ?? []), rule]);
    }
  }
  const wanted = new Set(
    targets.length > 0 ? targets : [[...rules.keys()].find((name) => !name.startsWith(".")) ?? ""],
  );
  const recipes = [];
  for (const target of wanted) {
    for (const rule of rules.get(target) ?? []) {
      for (const need of rule.needs) wanted.add(need);
      recipes.push(...rule.lines.map((line) => expand(line).replace(/^[\s@+-]+/, "")));
    }
  }
  return { includes, recipes };
}

function wordsOf(text: string): string[] {
  return text.match(/\S+/g) ?? [];
}
