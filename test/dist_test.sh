#!/bin/bash
# What the tarball's libraries export, need and weigh. test/embedding links with them.
set -euo pipefail
root=$TEST_TMPDIR/unpacked
mkdir -p "$root"
tar -xzf lutra.tar.gz -C "$root"
"$root/bin/lutra" info | grep '^isa: '

# A line may be added to exports.txt, and never removed.
diff test/exports.txt <(grep -oE '\blutra_[a-z_0-9]+\(' "$root/include/lutra.h" | tr -d '(' | LC_ALL=C sort -u)

# A debugger or a profiler can walk the stack from any function, the kernels included. The library is
# stripped, so this looks for a stretch of code that no table covers. The C runtime has a short one.
check_unwind_tables() {
  local start size covered first last
  read -r start size < <(readelf -SW "$1" | sed -nE 's/.* \.text +PROGBITS +(\w+) \w+ (\w+) .*/\1 \2/p')
  covered=$((16#$start))
  while read -r first last; do
    ((16#$first - covered < 512)) || { echo "no unwind table covers the code before 0x$first" && return 1; }
    covered=$((16#$last > covered ? 16#$last : covered))
  done < <(readelf --debug-dump=frames "$1" | sed -nE 's/.* FDE .* pc=(\w+)\.\.(\w+)/\1 \2/p' | LC_ALL=C sort)
  ((16#$start + 16#$size - covered < 512)) || { echo "no unwind table covers the end of the code" && return 1; }
}

# check_form NAME LIBRARIES, where LIBRARIES is a pattern for all that it may need.
check_form() {
  local shared=$root/lib/$1.so static=$root/lib/$1.a size
  diff test/exports.txt <(nm -D --defined-only --format=just-symbols "$shared" | LC_ALL=C sort)
  diff /dev/null <(nm -g --defined-only --format=just-symbols "$static" | grep -v '^lutra_')
  readelf -d "$shared" | grep -F "soname: [$1.so.0]"
  diff /dev/null <(readelf -d "$shared" | grep NEEDED | grep -vE "\[(lib($2)\.so|ld-linux)")
  # All its memory comes through the allocator, whose default is the one use of these two.
  diff <(printf '%s\n' free malloc) <(nm -u --format=just-symbols "$static" | grep -E 'alloc$|memalign|mmap|strdup|^free$' | sort)
  # `ar x` would lose all but one of the members that share a name.
  diff /dev/null <(ar t "$static" | sort | uniq -d)
  size=$(stat -L -c %s "$shared")
  echo "$1.so has $size bytes"
  ((size < 5000000))
  check_unwind_tables "$shared"
}

check_form liblutra 'c|m|pthread|pthreadpool|cpuinfo'
check_form liblutra_standalone 'c|m'
diff /dev/null <(nm -u "$root/lib/liblutra_standalone.a" | grep -E ' (pthread|cpuinfo)')
# These take and return plain numbers, so any version of cpuinfo can answer.
diff /dev/null <(nm -u "$root/lib/liblutra.a" | grep ' cpuinfo' | grep -vE '_(initialize|get_max_cache_size)$')

# A static program carries only the families that it calls.
cd "$TEST_TMPDIR"
cc -I"$root/include" -o sort -xc - -xnone "$root/lib/liblutra.a" -lpthreadpool -lcpuinfo -lm <<'END'
#include <lutra.h>
int main(void) {
  float x[] = {2, 3, 1};
  const size_t n = 3;
  return lutra_run_sort_nd(lutra_datatype_fp32, lutra_order_ascending, 0, 1, &n, 0, x, x, NULL) ||
         x[0] != 1 || x[1] != 2 || x[2] != 3;
}
END
./sort
diff <(printf 'lutra_create_%s_nd\n' argsort sort topk) <(nm --format=just-symbols sort | grep '^lutra_create_.*_n[cdht]')
strip sort
size=$(stat -c %s sort)
echo "a program that only sorts has $size bytes"
((size < 500000))
