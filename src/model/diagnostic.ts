export interface Diagnostic {
  rule: string;
  severity: "error" | "warning";
  /** Absolute. */
  file: string;
  /** From 1. */
  line: number;
  /** From 1. */
  column: number;
  message: string;
  hint: string;
}
