import type { Tone } from "../../../views/text.ts";

const CODES: Record<Tone, number> = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 };

export type Paint = (tone: Tone, text: string) => string;

/** Colours only a terminal that wants them: Node reads NO_COLOR and TERM. */
export function painter(stream: NodeJS.WriteStream): Paint {
  if (!stream.isTTY || !stream.hasColors()) return (_, text) => text;
  return (tone, text) => text && `\u001b[${CODES[tone]}m${text}\u001b[0m`;
}
