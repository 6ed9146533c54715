#!/bin/bash
# What the scripts in this folder start with.
set -euo pipefail
cd "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/../.."
root=$PWD
tools/setup cmake ninja-build
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CMAKE_GENERATOR=Ninja

# Shows a command's output only if it fails.
quietly() {
  "$@" >"$work/log" 2>&1 || { cat "$work/log" && return 1; }
}

# build FOLDER [TARGET...]
build() { quietly cmake --build "$1" --parallel "$(nproc)" --target all "${@:2}"; }

# write_toolchain SYSTEM COMPILER CXX_COMPILER TOOLS: for cross_build. TOOLS has ar. The compilers
# may be CMake lists, with their options.
write_toolchain() {
  cat >"$work/toolchain.cmake" <<END
set(CMAKE_SYSTEM_NAME $1)
set(CMAKE_C_COMPILER "$2")
set(CMAKE_CXX_COMPILER "$3")
set(CMAKE_AR "$4/ar")
set(CMAKE_RANLIB /bin/true)
set(CMAKE_INSTALL_NAME_TOOL /bin/true)
set(CMAKE_FIND_ROOT_PATH "$work/installed")
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
END
}

# cross_build [OPTION...]: builds Lutra as the top project with warnings as errors, installs it, and
# configures the user's project in $work/user.
cross_build() {
  quietly cmake -S "$root" -B "$work/lutra" --toolchain "$work/toolchain.cmake" \
    -DCMAKE_COMPILE_WARNING_AS_ERROR=ON -DCMAKE_INSTALL_PREFIX="$work/installed" "$@"
  build "$work/lutra" install
  quietly cmake -S test/platforms -B "$work/user" --toolchain "$work/toolchain.cmake" \
    -DCMAKE_PREFIX_PATH="$work/installed"
}

# check_digests DIGEST_PROGRAM ISA COMMAND...: the command runs on that ISA, and gives the digests of
# the program's scalar kernels.
check_digests() {
  local expected
  expected=$(LUTRA_MAX_ISA=scalar "$1" | tail -n +2)
  LUTRA_MAX_ISA=$2 "${@:3}" | tr -d '\r' >"$work/digests"
  diff <(echo "$2" && echo "$expected") "$work/digests"
  echo "$2 gives Bazel's $(wc -l <<<"$expected") digests"
}

# compile_default_form COMPILER...: src/platform and src/core, which is all that differs by OS, with
# the headers of this machine's pthreadpool and cpuinfo. It needs cross_build's generated headers.
compile_default_form() {
  local source
  mkdir -p "$work/headers"
  cp /usr/include/{pthreadpool,cpuinfo}.h "$work/headers"
  for source in src/{platform,core}/*.c; do
    [[ $source == *_dsp.c ]] || "$@" -std=c11 -Wall -Wextra -Werror -I. -I"$work/lutra/generated" \
      -isystem "$work/headers" -c "$source" -o "$work/object.o"
  done
}
