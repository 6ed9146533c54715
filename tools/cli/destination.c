#include "tools/cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tools/cli/die.h"

// Linux's own limit.
enum { most_links = 40 };

int folder_length(const char* path) {
  const char* slash = strrchr(path, '/');
  return slash == NULL ? 0 : (int)(slash + 1 - path);
}

// These two set errno where they fail.
static bool replace_from(char path[PATH_MAX], int start, const char* text) {
  errno = ENAMETOOLONG;
  return snprintf(path + start, (size_t)(PATH_MAX - start), "%s", text) < PATH_MAX - start;
}

static bool follow_link(char path[PATH_MAX]) {
  char target[PATH_MAX] = "";
  return readlink(path, target, sizeof target - 1) >= 0 &&
         replace_from(path, target[0] == '/' ? 0 : folder_length(path), target);
}

static bool find_real_folder(const char* path, char real[PATH_MAX]) {
  char folder[PATH_MAX + 1];
  (void)snprintf(folder, sizeof folder, "%.*s.", folder_length(path), path);
  return realpath(folder, real) != NULL;
}

// The spelling is enough where /proc is not mounted.
static bool is_same_folder(const char* a, const char* b) {
  if (folder_length(a) == folder_length(b) && strncmp(a, b, (size_t)folder_length(a)) == 0)
    return true;
  char real_a[PATH_MAX], real_b[PATH_MAX];
  return find_real_folder(a, real_a) && find_real_folder(b, real_b) && strcmp(real_a, real_b) == 0;
}

static bool names_descriptor(const char* path, int* descriptor) {
  const char* name = path + folder_length(path);
  char* end;
  const long number = strtol(name, &end, 10);
  *descriptor = (int)number;
  return end != name && *end == '\0' && number == *descriptor &&
         (is_same_folder(path, "/dev/fd/") || is_same_folder(path, "/proc/self/fd/") ||
          is_same_folder(path, "/proc/thread-self/fd/"));
}

// Such a link stands for an open file, and its text only describes that.
static bool is_in_proc(const struct stat* link) {
  struct stat proc;
  return lstat("/proc/self", &proc) == 0 && proc.st_dev == link->st_dev;
}

static struct destination descriptor_destination(const char* path, int descriptor) {
  struct destination found = {.kind = destination_descriptor, .descriptor = descriptor};
  if (fstat(descriptor, &found.status) != 0 || (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDONLY)
    die("%s: descriptor %d is not open for writing", path, descriptor);
  return found;
}

static void check_writable(const char* path, const struct destination* found) {
  if (S_ISDIR(found->status.st_mode)) die("%s: %s", path, strerror(EISDIR));
  // The system would let root write it, and anyone rename over it.
  if ((found->status.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0)
    die("%s: the file is read-only", path);
  if (access(found->path, W_OK) != 0) die("%s: %s", path, strerror(errno));
}

struct destination find_destination(const char* path) {
  if (path[0] == '\0') die("the name of an output is empty");
  if (strcmp(path, "-") == 0) return descriptor_destination(path, STDOUT_FILENO);
  struct destination found = {.kind = destination_new_file};
  if (!replace_from(found.path, 0, path)) die("%s: %s", path, strerror(errno));
  // One link at a time, since realpath fails on a dangling one and passes over a descriptor's.
  for (int links = 0; links <= most_links; links++) {
    int descriptor;
    if (names_descriptor(found.path, &descriptor)) return descriptor_destination(path, descriptor);
    if (lstat(found.path, &found.status) != 0) {
      if (errno != ENOENT) die("%s: %s", path, strerror(errno));
      return found;
    }
    if (!S_ISLNK(found.status.st_mode) || is_in_proc(&found.status)) {
      found.kind = S_ISREG(found.status.st_mode) ? destination_old_file : destination_stream;
      if (stat(found.path, &found.status) != 0) die("%s: %s", path, strerror(errno));
      check_writable(path, &found);
      return found;
    }
    if (!follow_link(found.path)) die("%s: %s", path, strerror(errno));
  }
  die("%s: %s", path, strerror(ELOOP));
}

bool is_same_destination(const struct destination* a, const struct destination* b) {
  if (a->kind != destination_new_file && b->kind != destination_new_file)
    return a->status.st_dev == b->status.st_dev && a->status.st_ino == b->status.st_ino;
  return a->kind == b->kind && is_same_folder(a->path, b->path) &&
         strcmp(a->path + folder_length(a->path), b->path + folder_length(b->path)) == 0;
}
