/** Whether there is a person to put a question to. */
export function canAsk(): boolean {
  return Boolean(process.stderr.isTTY && process.stdin.isTTY);
}
