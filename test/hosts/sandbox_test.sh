#!/bin/bash
# Without the files that cpuinfo reads, the library finds the same CPU and prints nothing.
set -euo pipefail
cd test/hosts
expected=$(./print_cpu_lutra_standalone)
cpus=/sys/devices/system/cpu

# Linux gives the size of the cache independently of both.
if grep -q AuthenticAMD /proc/cpuinfo && [[ -e $cpus/cpu0/cache/index3 ]]; then
  [[ ${expected#* } == "$(numfmt --from=iec <$cpus/cpu0/cache/index3/size)" ]]
  [[ $(./print_cpu_lutra) == "$expected" ]]
fi

hiding() { HIDDEN=$1 HIDDEN_BY=$2 LD_PRELOAD=$PWD/libhide_files.so "${@:3}" 2>&1; }

for stand_in in /dev/null ./missing; do
  [[ $(hiding /proc $stand_in cat /proc/cpuinfo) != *processor* ]]
  for hidden in /proc /sys $cpus/{possible,present,kernel_max}; do
    actual=$(hiding "$hidden" $stand_in ./print_cpu_lutra)
    [[ $actual == "$expected" ]] || { echo "with $stand_in for $hidden: $actual" && exit 1; }
  done
done
