#include "tools/cli/output_file.h"

#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tools/cli/die.h"

// Static, for the signal handler.
static struct output_file {
  const char* path;
  // What the path leads to, past any link. NULL for a device or a pipe, which is written directly.
  char* destination;
  char temporary[PATH_MAX + 32];
  FILE* stream;
} files[2];
static size_t file_count;

static void remove_temporaries(void) {
  unlink(files[0].temporary);
  unlink(files[1].temporary);
}

static void remove_and_reraise(int signal_number) {
  remove_temporaries();
  (void)signal(signal_number, SIG_DFL);
  (void)raise(signal_number);
}

static _Noreturn void abandon(const struct output_file* file, const char* cause) {
  remove_temporaries();
  die("%s: %s", file->path, cause);
}

static void open_temporary(struct output_file* file) {
  const char* slash = strrchr(file->destination, '/');
  const char* name = slash == NULL ? file->destination : slash + 1;
  // Two ways to spell one file then lead to one temporary.
  (void)snprintf(file->temporary, sizeof file->temporary, "%.*s.%.200s.%ld.tmp",
                 (int)(name - file->destination), file->destination, name, (long)getpid());
  (void)signal(SIGINT, remove_and_reraise);
  (void)signal(SIGTERM, remove_and_reraise);
  file->stream = fopen(file->temporary, "wbx");
  if (file->stream == NULL && errno == EEXIST && file != files)
    abandon(file, "both outputs would go to this file");
}

void output_file_open(const char* path) {
  struct output_file* file = &files[file_count++];
  file->path = path;
  struct stat status;
  const bool exists = stat(path, &status) == 0;
  // A file size limit then fails the write instead of ending the process.
  (void)signal(SIGXFSZ, SIG_IGN);
  if (exists && !S_ISREG(status.st_mode)) {
    file->stream = fopen(path, "wb");
  } else if ((file->destination = exists ? realpath(path, NULL) : strdup(path)) != NULL) {
    open_temporary(file);
    if (file->stream != NULL && exists) fchmod(fileno(file->stream), status.st_mode & 0777);
  }
  if (file->stream == NULL) abandon(file, strerror(errno));
}

void output_file_write(const void* data, size_t size) {
  const struct output_file* file = &files[file_count - 1];
  if (fwrite(data, 1, size, file->stream) != size) abandon(file, strerror(errno));
}

void output_files_commit(void) {
  for (struct output_file* file = files; file < files + file_count; file++) {
    if (fclose(file->stream) != 0) abandon(file, strerror(errno));
  }
  for (struct output_file* file = files; file < files + file_count; file++) {
    if (file->destination != NULL && rename(file->temporary, file->destination) != 0)
      abandon(file, strerror(errno));
    free(file->destination);
  }
}
