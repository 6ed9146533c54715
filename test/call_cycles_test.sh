#!/bin/bash
# No files of the library call one another in a circle, of two files or of more.
set -euo pipefail
export LC_ALL=C
tar -xzf lutra.tar.gz -C "$TEST_TMPDIR"

# symbols OPTION...: a line "symbol object" for each that nm gives.
symbols() {
  nm -A -P "$@" "$TEST_TMPDIR/lib/liblutra.a" | sed -E 's/.*\[(.*)\]: ([^ ]+) .*/\2 \1/' | sort
}

# A line "user definer" for each pair of objects.
uses=$(join -o 1.2,2.2 <(symbols -u) <(symbols -g --defined-only) | sort -u)
echo "$(wc -l <<<"$uses") pairs of objects"
grep -q 'operator.* .*library' <<<"$uses"
# It fails if it finds a loop, and names the objects in it.
tsort <<<"$uses" >/dev/null
