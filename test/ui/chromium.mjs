import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";

/** The Chromium that is on PATH. Playwright never downloads one here. */
export function launchChromium(args = []) {
  const find = "command -v chromium || command -v chromium-browser || command -v google-chrome || true";
  const executablePath = execFileSync("sh", ["-c", find], { encoding: "utf8" }).trim();
  if (!executablePath) throw new Error("no chromium is on PATH; on Debian: apt-get install chromium");
  return chromium.launch({ executablePath, args });
}
