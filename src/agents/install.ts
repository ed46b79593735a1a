const PACKAGES: Record<string, string> = {
  claude: "@anthropic-ai/claude-code",
  codex: "@openai/codex",
  gemini: "@google/gemini-cli",
  opencode: "opencode-ai",
  pi: "@mariozechner/pi-coding-agent",
};

export function installHint(provider: string): string {
  return `Install it with \`npm install -g ${PACKAGES[provider]}\`.`;
}
