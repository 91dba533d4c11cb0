#!/usr/bin/env bash
# Installs a pack and runs a full lesson in a network namespace with no route, under strace.
# Fails if any process opens a network socket. Needs Linux, strace, and the models installed.
set -euo pipefail
temporary_directory=$(mktemp -d)
trap 'rm -rf "$temporary_directory"' EXIT
tutor models pack "$temporary_directory/pack.zip"
export TUTOR_HOME=$temporary_directory/home TUTOR_MODELS=$temporary_directory/models

unshare --map-root-user --net strace -f -qq -e trace=%network -e signal=none -o "$temporary_directory/calls" bash -ec '
    tutor models install --from "$1/pack.zip"
    tutor doctor
    { echo "what does library mean"; echo "a big dog"; for _ in $(seq 12); do echo /skip; done; } |
        tutor study six-dots --plain > "$1/lesson.txt"
' offline "$temporary_directory"

grep "That's the end" "$temporary_directory/lesson.txt"
if grep AF_INET "$temporary_directory/calls"; then
    exit 1
fi
echo "No network socket was opened. Calls for local sockets: $(wc -l < "$temporary_directory/calls")."
