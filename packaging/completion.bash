# Bash completion for heed. It reads the program's --help, so it knows every command and option.
# shellcheck shell=bash

_heed() {
  local current=${COMP_WORDS[COMP_CWORD]} command=("${1/#\~/$HOME}") word help commands
  for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}" ""; do
    help=$("${command[@]}" --help 2>/dev/null)
    commands=$(sed -n 's/^  \([a-z]\+\)  .*/\1/p' <<<"$help")
    if [[ -z $word ]] || ! grep -qxF -- "$word" <<<"$commands"; then break; fi
    command+=("$word")
  done
  local choices=$commands
  [[ $current != -* ]] || choices=$(sed -n 's/^  \(-.,\|   \) \(--[a-z0-9-]*\).*/\2/p' <<<"$help")
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$current")
}

complete -o default -F _heed heed # with no match, file names
