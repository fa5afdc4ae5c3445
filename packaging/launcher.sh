#!/bin/sh
# npm's `editgate`: runs the binary of the platform's package. It is no Node script, since a hook would wait for Node
# twice on every tool call. Where the package lies as npm puts it, no other process starts.

# Runs the binary under the `node_modules` directory $1, if there is one.
run_from() {
    modules=$1
    shift
    count=0
    for binary in "$modules"/editgate-linux-*/bin/editgate "$modules"/editgate-darwin-*/bin/editgate; do
        [ -x "$binary" ] && found=$binary && count=$((count + 1))
    done
    if [ "$count" -gt 1 ]; then
        platform=$(uname -sm | sed 's/Linux /linux-/; s/Darwin /darwin-/; s/x86_64/x64/; s/aarch64/arm64/')
        found=$modules/editgate-$platform/bin/editgate
    fi
    [ "$count" -gt 0 ] && [ -x "$found" ] && exec "$found" "$@"
}

script=$0
case $script in */*) ;; *) script=./$script ;; esac
while :; do
    directory=${script%/*}
    # From a project's `.bin`, from a global `bin`, or from the package's own.
    for package in "$directory/../editgate" "$directory/../lib/node_modules/editgate" "$directory/.."; do
        # shellcheck disable=SC3013 # Every sh has -ef.
        if [ "$package/bin/editgate" -ef "$0" ] && [ ! -L "$package/bin/editgate" ]; then
            run_from "$package/node_modules" "$@"
            run_from "$package/.." "$@"
        fi
    done
    [ -L "$script" ] || break
    script=$(readlink "$script")
    case $script in /*) ;; *) script=$directory/$script ;; esac
done

echo "editgate: its binary for $(uname -sm) is not installed. Install editgate again, with its optional dependencies." >&2
exit 1
