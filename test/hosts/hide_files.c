// For LD_PRELOAD. A file whose path starts with $HIDDEN opens as $HIDDEN_BY does.

// For syscall.
#ifndef _GNU_SOURCE
#define _GNU_SOURCE  // NOLINT(bugprone-reserved-identifier)
#endif

// Not fcntl.h, which may define open itself.
#include <linux/fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

// It has no mode to pass on, so it only suits a program that creates no file.
int open(const char* path, int flags, ...) {
  const char* hidden = getenv("HIDDEN");
  if (hidden != NULL && strncmp(path, hidden, strlen(hidden)) == 0) path = getenv("HIDDEN_BY");
  return (int)syscall(SYS_openat, AT_FDCWD, path, flags, 0);
}

int open64(const char* path, int flags, ...) { return open(path, flags); }
