# shellcheck shell=bash
# How scripts/test and CI run the tests of $NETPROOF_BUILD.
# shellcheck source=scripts/lib/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

MOST_WORKERS=16

unit_tests() {
    ctest --test-dir "$NETPROOF_BUILD" --parallel "$(cores)" --output-on-failure --timeout 120
}

# test_phase busy|links|alone [PYTEST_ARGUMENT...]
test_phase() {
    local workers
    case $1 in
    busy) workers=$((2 * $(cores))) ;;
    links) workers=$((4 * $(cores))) ;; # these spend most of their time waiting
    alone) workers=0 ;;
    esac
    ((workers == 0)) || workers=${NETPROOF_TEST_JOBS:-$((workers < MOST_WORKERS ? workers : MOST_WORKERS))}
    python -m pytest -q --phase="$1" --numprocesses "$workers" "${@:2}"
}
