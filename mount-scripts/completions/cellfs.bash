# shellcheck shell=bash
# Bash completion for cellfs. Its commands and options are read from --help.

_cellfs() {
  local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} words prefix=''
  if ((COMP_CWORD == 1)); then
    words="--help --version $("$program" --help | sed -En '/^Subcommands:/I,$ s/^  ([a-z]+) .*/\1/p')"
  elif [[ $command == mount && ($previous == -o || $previous == --options) ]]; then
    words=$("$program" mount --help | sed -En '/^Mount options/,$ s/^ *([a-z_]+=?).*/\1/p')
    [[ $word != *,* ]] || prefix=${word%,*},
    compopt -o nospace 2> /dev/null
  elif [[ $word == -* ]]; then
    words=$("$program" "$command" --help 2> /dev/null | sed -En 's/^ +(-[a-z], *)?(--[a-z-]+).*/\2/p')
  elif [[ $command == unmount || $command == status ]]; then
    words=$(findmnt --raw --noheadings --types fuse.cellfs --output TARGET)
  else
    return
  fi
  # Not compgen -W, which would run what a mount point's name may hold.
  local candidate
  local -a candidates
  read -r -d '' -a candidates <<< "$words"
  COMPREPLY=()
  for candidate in "${candidates[@]}"; do
    [[ $prefix$candidate != "$word"* || $candidate == *[^[:alnum:]/_=.-]* ]] || COMPREPLY+=("$prefix$candidate")
  done
}

complete -o default -F _cellfs cellfs
