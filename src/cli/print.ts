/** The one JSON document of a `--json` command. */
export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

export function print(text: string): void {
  if (text) process.stdout.write(text.endsWith("\n") ? text : `${text}\n`);
}

/** Progress and asides, which stay out of what a script reads. */
export function note(text: string): void {
  process.stderr.write(`${text}\n`);
}
