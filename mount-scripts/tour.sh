#!/usr/bin/env bash
# Shows what a mounted store can do, in a table of its own named "tour".
# usage: tour.sh DIR
# shellcheck disable=SC2016  # Each command is shown as typed, and then run.
set -euo pipefail

say() { printf '\n# %s\n' "$1"; }
run() {
  printf '$ %s\n' "$1"
  eval "$1"
}

run "cd $(printf %q "${1:?usage: tour.sh DIR}/default")"

say 'A table, its rows and their families are directories. A cell is a file.'
run 'mkdir -p tour/alice/info tour/bob/info'
run 'echo Paris > tour/alice/info/city'
run 'echo Lima > tour/bob/info/city'
run 'grep -r . tour'

say 'Each write adds a version, named by its time in microseconds.'
run 'echo Tokyo > tour/alice/info/city'
run 'grep . tour/alice/info/city@/*'

say 'Names that begin with @ open, but are never listed.'
run 'cat tour/@rows.jsonl'
run 'cat tour/@prefix=a/@count'

say 'A mistake can be undone.'
run 'before=$(date +%s%6N)'
run 'rm -r tour/alice'
run 'ls tour'
run 'cp -a "tour/@at=$before/alice" tour/'
run 'cat tour/alice/info/city'
