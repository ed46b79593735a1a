/** The environment variables that can give an input: `dryRun` is CREW_INPUT_DRYRUN, or else CREW_INPUT_DRY_RUN. */
export function inputVariables(name: string): [string, string] {
  const variable = (words: string): string => `CREW_INPUT_${words.toUpperCase().replace(/\W/g, "_")}`;
  return [variable(name), variable(name.replace(/([a-z\d])([A-Z])/g, "$1_$2"))];
}
