import { FILES } from "./candidates";

const bash = `_reddwarf() {
  local word words=() line
  # bash splits --flag=value in three.
  for word in "\${COMP_WORDS[@]:1:COMP_CWORD}"; do [[ $word == = ]] || words+=("$word"); done
  [[ \${COMP_WORDS[COMP_CWORD]} == = ]] && words+=("")
  COMPREPLY=()
  while IFS= read -r line; do
    if [[ $line == ${FILES} ]]; then compopt -o default 2>/dev/null; else COMPREPLY+=("\${line%%$'\\t'*}"); fi
  done < <("\${COMP_WORDS[0]/#\\~/$HOME}" __complete -- "\${words[@]}" 2>/dev/null)
}
complete -F _reddwarf reddwarf
`;

const zsh = `#compdef reddwarf
_reddwarf() {
  local -a lines
  lines=(\${(f)"$(\${~words[1]} __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  [[ $PREFIX == --*=* ]] && compset -P 1 '*='
  if [[ $lines[1] == ${FILES} ]]; then
    _files
  else
    lines=(\${\${lines%$'\\t'}/$'\\t'/:})
    _describe reddwarf lines
  fi
}
# It may be loaded from fpath, or sourced.
if [[ $funcstack[1] == _reddwarf ]]; then _reddwarf; else compdef _reddwarf reddwarf; fi
`;

const fish = `function __reddwarf
    set -l words (commandline -opc)
    set -l begun (commandline -ct)
    set -l flag (string match -r -- '^--[^=]+=' "$begun")
    set -l lines ($words[1] __complete -- $words[2..-1] "$begun" 2>/dev/null)
    if test "$lines[1]" = ${FILES}
        set lines (__fish_complete_path (string replace -r -- '^--[^=]+=' '' "$begun"))
    end
    string join \\n -- "$flag"$lines
end
complete -c reddwarf -f -a '(__reddwarf)'
`;

export const SCRIPTS = { bash, zsh, fish };
