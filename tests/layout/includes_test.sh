#!/usr/bin/env bash
# Checks that includes point one way, and keep to their layer's libraries. Usage: includes_test.sh SOURCE_DIR
set -euo pipefail
cd "$1"

fail() {
    echo "$1" >&2
    exit 1
}

# The folders inside one layer of the engine count as one.
edges=$(grep -rH --include='*.h' --include='*.cpp' '^#include ".*/' app gpu widgets |
    sed -E 's|^(.*)/[^/]*:#include "(.*)/[^/]*".*|\1 \2|; s|(gpu/[a-z]+)/[a-z]+|\1|g' | sort -u)
grep -qx 'gpu/sim gpu/ptx' <<<"$edges" || fail "The includes were not read."

tsort <<<"$edges" >/dev/null || fail "The folders above include each other in a circle."
if grep -E '^(gpu[^ ]* (app|widgets)|widgets[^ ]* app|[^ ]* tests)' <<<"$edges"; then
    fail "The includes above point upwards."
fi
if grep -rnE '^#include <Q' gpu app/cli app/options; then
    fail "The command line must build without Qt."
fi
if grep -rnE '\bQWidget\b' app/session; then
    fail "The window's state must do without widgets."
fi
posix='(sys|linux|net|netinet|arpa)/.*|dirent|dlfcn|execinfo|fcntl|glob|iconv|malloc|netdb|poll|pthread|pwd|sched'
posix+='|semaphore|signal|spawn|strings|termios|ucontext|unistd|wordexp'
if grep -rnE "^#include <($posix)\.h>" app gpu widgets | grep -vE '^gpu/(platform|runtime/client)/'; then
    fail "Only gpu/platform and gpu/runtime/client may call the system."
fi
