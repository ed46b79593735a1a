import { chromium } from "playwright-core";
import { installed } from "../../support/sandbox.mjs";

/** The one on PATH. Playwright never downloads one here. */
export const CHROMIUM = ["chromium", "chromium-browser", "google-chrome"].map(installed).find(Boolean);

export function launchChromium(args = []) {
  if (!CHROMIUM) throw new Error("no chromium is on PATH; on Debian: apt-get install chromium");
  return chromium.launch({ executablePath: CHROMIUM, args });
}
