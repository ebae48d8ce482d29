#compdef cellfs
# Zsh completion for cellfs. Its commands and options are read from --help.

local program=$words[1] command=$words[2]
local -a found

if ((CURRENT == 2)); then
  found=(${(f)"$($program --help | sed -En '/^Subcommands:/I,$ s/^  ([a-z]+) +/\1:/p')"} --help --version)
  _describe command found
elif [[ $command == mount && $words[CURRENT-1] == (-o|--options) ]]; then
  found=(${(f)"$($program mount --help | sed -En '/^Mount options/,$ s/^ *([a-z_]+=?)[A-Z]* +/\1:/p')"})
  compset -P '*,'
  _describe 'mount option' found -S ''
elif [[ $PREFIX == -* ]]; then
  found=(${(f)"$($program $command --help 2> /dev/null | sed -En 's/^ +(-[a-z], *)?(--[a-z-]+).*/\2/p')"})
  _describe option found
else
  _files
fi
