// What an agent with a shell is told about it.

export function shellInstructions(confined: boolean): string {
  return [
    "## Your shell",
    confined
      ? "You can run the project's tests, build, linters and code generators. Your commands run in a sandbox: the user's credentials are hidden, and you cannot change their files outside this checkout."
      : "You can run the project's tests, build, linters and code generators. Nothing confines your commands, so change nothing outside this checkout.",
    "Run only the tests that concern your change, not the whole suite. Others share this machine's ports and databases: if one is busy, that is no fault in the code, and you must not stop whatever holds it. Before you finish, stop what you started, and remove any file that your commands left which git does not ignore and which is no part of your work.",
  ].join("\n\n");
}
