import { Argument, type Command, Option } from "commander";
import { complete } from "../completion/complete.ts";
import { answerFor, SCRIPTS, type Shell } from "../completion/shells.ts";
import { print } from "../print.ts";

const SET_UP = `
To load it in every new shell:
  bash   add to ~/.bashrc:  eval "$(crew completion bash)"
  zsh    add to ~/.zshrc, after compinit:  eval "$(crew completion zsh)"
  fish   crew completion fish > ~/.config/fish/completions/crew.fish`;

export function define(command: Command): void {
  command
    .addArgument(new Argument("<shell>").choices(Object.keys(SCRIPTS)))
    // The scripts call back with the command line up to the cursor, and bash's also with the part that it replaces.
    .addOption(new Option("--line <text>").hideHelp())
    .addOption(new Option("--word <text>").hideHelp())
    .addHelpText("after", SET_UP)
    .action(async (shell: Shell, { line, word = "" }: { line?: string; word?: string }) => {
      print(line === undefined ? SCRIPTS[shell] : answerFor(shell, await complete(line), line, word));
    });
}
