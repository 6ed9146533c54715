#!/bin/bash
# The tables of docs/operators.md are those that the library gives.
set -euo pipefail
diff docs/operators.md test/current_operators.md || { echo "Run tools/update_docs." && exit 1; }
