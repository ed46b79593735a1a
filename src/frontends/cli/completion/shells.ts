// Each shell's script, and the answer that it reads: a line that says whether to offer files, then one a candidate.
// A step's id may be any text, so no script evaluates or expands a candidate.
import { oneLine } from "../../../model/text.ts";
import type { Completion } from "./complete.ts";
import { typedWords } from "./words.ts";

export const SCRIPTS = {
  bash: `_crew() {
  local mode candidate
  COMPREPLY=()
  {
    IFS= read -r mode
    while IFS= read -r candidate; do COMPREPLY+=("$candidate"); done
  } < <(command crew completion bash --line="\${COMP_LINE:0:COMP_POINT}" --word="$2" 2>/dev/null)
  [[ $mode == files ]] || compopt +o default 2>/dev/null
  [[ \${COMPREPLY[0]-} == *= ]] && compopt -o nospace 2>/dev/null
  return 0
}
complete -o default -F _crew crew`,

  zsh: `#compdef crew
_crew() {
  local -a answer finished open
  answer=("\${(@f)$(command crew completion zsh --line="\${words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)}")
  open=("\${(@M)answer[2,-1]:#[^:]#=(|:*)}")
  finished=("\${(@)answer[2,-1]:|open}")
  _describe -V crew finished -- open -S '' && return
  [[ $answer[1] == files ]] || return
  compset -P '*='
  _files
}
if [[ $funcstack[1] == _crew ]]; then _crew "$@"; else compdef _crew crew; fi`,

  fish: `function __crew_complete
    set -l line (commandline -cp | string collect)
    set -l answer (command crew completion fish --line="$line" 2>/dev/null)
    if set -q answer[2]
        printf '%s\\n' $answer[2..-1]
    else if test "$answer[1]" = files
        set -l token (commandline -ct)
        set -l flag (string match -r -- '.*=' "$token")
        printf '%s\\n' "$flag"(__fish_complete_path (string replace -r -- '.*=' '' "$token"))
    end
end
complete -c crew -f -k -a '(__crew_complete)'`,
};

export type Shell = keyof typeof SCRIPTS;

export function answerFor(shell: Shell, { candidates, files }: Completion, line: string, word: string): string {
  // bash starts a new word after a quote, = or :, and replaces only that.
  const { words, openQuote } = typedWords(line.slice(0, line.length - word.length));
  const kept = words.at(-1)?.length ?? 0;
  const lines = candidates.map(({ value, about }) => {
    const note = oneLine(about, 80);
    if (shell === "fish") return `${value}\t${note}`;
    if (shell === "zsh") return value.replace(/[\\:]/g, "\\$&") + (note && `:${note}`);
    return forBash(value.slice(kept), openQuote);
  });
  return [files ? "files" : "words", ...lines].join("\n");
}

/** bash inserts a candidate as it is, so it is quoted here. */
function forBash(text: string, openQuote: string): string {
  if (!openQuote) return text.replace(/[^\w./:@%+=,\-\u0080-\uffff]/g, "\\$&");
  const inner =
    openQuote === "'" ? text.replaceAll("'", "'\\''") : text.replace(/["\\$`]/g, "\\$&").replaceAll("!", '"\\!"');
  // A candidate that starts with the open quote replaces it.
  return openQuote + inner + openQuote;
}
