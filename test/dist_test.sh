#!/bin/bash
# What the tarball's libraries export, need and weigh. test/embedding links with them.
set -euo pipefail
root=$TEST_TMPDIR/unpacked
mkdir -p "$root"
tar -xzf lutra.tar.gz -C "$root"
"$root/bin/lutra" info | grep '^isa: '
shared=$root/lib/liblutra.so

# A line may be added to exports.txt, and never removed.
diff test/exports.txt <(grep -oE '\blutra_[a-z_0-9]+\(' "$root/include/lutra.h" | tr -d '(' | LC_ALL=C sort -u)
diff test/exports.txt <(nm -D --defined-only --format=just-symbols "$shared" | LC_ALL=C sort)
diff /dev/null <(nm -g --defined-only --format=just-symbols "$root/lib/liblutra.a" | grep -v '^lutra_')

readelf -d "$shared" | grep -F 'soname: [liblutra.so.0]'
diff /dev/null <(readelf -d "$shared" | grep NEEDED | grep -vE '\[(lib(c|m|pthread|pthreadpool|cpuinfo)\.so|ld-linux)')
# All its memory comes through the allocator, whose default is the one use of these two.
diff <(printf '%s\n' free malloc) <(nm -u --format=just-symbols "$root/lib/liblutra.a" | grep -E 'alloc$|memalign|mmap|strdup|^free$' | sort)
size=$(stat -L -c %s "$shared")
echo "the shared library has $size bytes"
((size < 1500000))
