// A mark is a name that a command's descendants inherit, by which they are found after their parents are gone.
import { type Identity, ownIdentity } from "./identity.ts";

/** Every child carries this variable: the marks of all the commands above it, also those of an outer crew. */
export const MARKS = "CREW_PROCESS_MARKS";

/** How the marks of one crew process begin: its pid, and 12 digits that stand for its identity. */
export function markOf({ pid, start }: Identity = ownIdentity()): string {
  let digits = 0;
  for (const character of `${pid}@${start}`) digits = (digits * 257 + character.charCodeAt(0)) % 899_999_999_999;
  return `crew-${pid}-${100_000_000_000 + digits}`;
}

let serial = 0;

export function newMark(): string {
  return markOf() + String(++serial % 1e6).padStart(6, "0");
}

/** The value of `MARKS` below a shell with this mark. */
export function marksWith(mark: string): string {
  return `${process.env[MARKS] ?? ""}${mark}`;
}

/**
 * A daemon may clear its environment or write its title over it. So on Linux a mark's digits are also set as the
 * soft limit on file locks, which is inherited, shows in /proc/PID/limits, and is not enforced by the kernel.
 */
export function tagOf(mark: string): string {
  return mark.slice(mark.lastIndexOf("-") + 1);
}

/** sh source that sets the tag. The option is -w in dash and -x in bash. */
export function tagCommand(mark: string): string {
  return `{ ulimit -S -w ${tagOf(mark)} || ulimit -S -x ${tagOf(mark)}; } 2>/dev/null`;
}
