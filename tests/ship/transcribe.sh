#!/usr/bin/env bash
# Linked under a binutils name, runs the real tool, and leaves a transcript for stand_in_tool.c.
set -u

number=0
until mkdir "$TRANSCRIPTS/$number" 2>/dev/null; do
    number=$((number + 1))
done
here=$TRANSCRIPTS/$number

cat >"$here/input"
for argument in "$@"; do
    stat -L -c 'file of %s bytes' -- "$argument" 2>/dev/null || printf '%s\n' "$argument"
done | cat - "$here/input" >"$here/call"

"/usr/bin/${0##*/}" "$@" <"$here/input" >"$here/printed"
status=$?
printf %d $status | cat - "$here/printed" >"$here/output"
cat "$here/printed"
exit $status
