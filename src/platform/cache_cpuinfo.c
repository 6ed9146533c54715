// The cpuinfo that answers may be a host's, of another version than this header. So only calls that
// return plain numbers are safe, and no struct is read.

// For O_CLOEXEC.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#endif

#include <cpuinfo.h>

#include "src/platform/cache.h"
#include "src/platform/cpu.h"

#if defined(__linux__)

#include <fcntl.h>
#include <unistd.h>

// A sandbox hides a file by removing it, by refusing it, or by putting an empty one in its place.
static bool has_contents(const char* path) {
  const int file = open(path, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  char byte;
  const bool has_byte = read(file, &byte, 1) == 1;
  close(file);
  return has_byte;
}

// Without these files, cpuinfo prints errors or crashes.
static bool can_start_cpuinfo(void) {
  return has_contents("/proc/cpuinfo") && has_contents("/sys/devices/system/cpu/possible") &&
         has_contents("/sys/devices/system/cpu/present") &&
         has_contents("/sys/devices/system/cpu/kernel_max");
}

#else

static bool can_start_cpuinfo(void) { return true; }

#endif

size_t lutra_last_cache_size(void) {
  return can_start_cpuinfo() && cpuinfo_initialize() ? cpuinfo_get_max_cache_size()
                                                     : lutra_last_cache_size_from_cpu();
}
