# shellcheck shell=bash
# Sourced by the commands in scripts/.
set -euo pipefail

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/keyferry
tools=$cache/tools-$(sha256sum <"$project/scripts/lib/tools.txt" | cut -c 1-12)
readonly project cache tools

step() {
    echo "== $*" >&2
}

fail() {
    echo "${0##*/}: $*" >&2
    exit 1
}

# Prints the comment at the top of the running script.
show_help() {
    sed -n '2,/^[^#]/s/^# \?//p' "$0"
}

# Compilers are run without this, so that they never find the environment's libraries.
use_tools() {
    export PATH=$tools/bin:$PATH PYTHONPATH=$project/tests/e2e:$project/tests PYTHONNOUSERSITE=1
}

# configure FOLDER [CMAKE OPTIONS]
configure() {
    cmake -S "$project" -B "$1" -G Ninja --log-level=WARNING "${@:2}"
}

# run_unit_tests FOLDER
run_unit_tests() (
    use_tools
    ctest --test-dir "$1" --parallel "$(nproc)" --output-on-failure --no-tests=error
)
