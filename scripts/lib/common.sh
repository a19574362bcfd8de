# shellcheck shell=bash
# Sourced by every script: strict mode, the project's folders, and Python.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export NETPROOF_BUILD=${NETPROOF_BUILD:-$ROOT/build}
[[ $NETPROOF_BUILD == /* ]] || NETPROOF_BUILD=$PWD/$NETPROOF_BUILD

say() {
    printf '%s\n' "$*" >&2
}

die() {
    say "${0##*/}: $*"
    exit 1
}

# Runs a command, and shows its output only if it fails.
quietly() {
    local output status=0
    output=$("$@" 2>&1) || status=$?
    ((status == 0)) || say "$output"
    return $status
}

cores() {
    getconf _NPROCESSORS_ONLN
}

# The system's interpreter comes first, because it is the one that sees the system's packages.
python() {
    PYTHONPATH=$ROOT/tools "$(PATH=/usr/bin:$PATH command -v python3)" "$@"
}
