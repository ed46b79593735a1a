// Diagnostics in the forms that CI systems read. `pathOf` gives a file's path from the repository root.
import { isAbsolute } from "node:path";
import type { Diagnostic } from "../../model/diagnostic.ts";
import type { JsonObject } from "../../model/json.ts";
import { inert } from "../../model/text.ts";

/** GitHub Actions workflow commands, which become annotations. */
export function formatGithub(diagnostics: Diagnostic[], pathOf: (file: string) => string): string {
  const data = (text: string): string => inert(text).replace(/[%\n]/g, encodeURIComponent);
  const property = (text: string): string => data(text).replace(/[:,]/g, encodeURIComponent);
  const lines = diagnostics.map(({ severity, file, line, column, rule, message, hint }) => {
    const where = `file=${property(pathOf(file))},line=${line},col=${column},title=${rule}`;
    return `::${severity} ${where}::${data(`${message}\nhint: ${hint}`)}`;
  });
  return lines.join("\n");
}

/** A SARIF 2.1.0 log. */
export function formatSarif(diagnostics: Diagnostic[], pathOf: (file: string) => string, version: string): JsonObject {
  const rules = [...new Set(diagnostics.map(({ rule }) => rule))].sort();
  const results = diagnostics.map(({ severity, file, line, column, rule, message, hint }) => {
    const path = pathOf(file);
    const uri = `${isAbsolute(path) ? "file://" : ""}${path.split("/").map(encodeURIComponent).join("/")}`;
    return {
      ruleId: rule,
      ruleIndex: rules.indexOf(rule),
      level: severity,
      // A single brace would start a placeholder.
      message: { text: `${message} (${hint})`.replace(/[{}]/g, "$&$&") },
      locations: [
        { physicalLocation: { artifactLocation: { uri }, region: { startLine: line, startColumn: column } } },
      ],
    };
  });
  const driver = { name: "crew", version, rules: rules.map((id) => ({ id })) };
  return {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    runs: [{ tool: { driver }, columnKind: "utf16CodeUnits", results }],
  };
}
