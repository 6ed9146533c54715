#include "tools/cli/outputs.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "tools/cli/destination.h"
#include "tools/cli/die.h"
#include "tools/cli/npy.h"
#include "tools/cli/temporaries.h"

_Static_assert((int)max_outputs <= (int)max_temporaries, "each output may need a temporary");

struct writing {
  struct output output;
  struct destination destination;
  // An old file is written over where a new one could not have its owner, links or access list.
  bool is_in_place;
};

static _Noreturn void abandon(const struct writing* writing, const char* context) {
  const int error = errno;
  temporaries_remove_all();
  die("%s: %s%s", writing->output.path, context, strerror(error));
}

static bool is_file(const struct writing* writing) {
  return writing->destination.kind == destination_old_file ||
         writing->destination.kind == destination_new_file;
}

static bool write_all(int descriptor, const char* data, size_t size) {
  while (size != 0) {
    const ssize_t written = write(descriptor, data, size);
    if (written >= 0) {
      data += written;
      size -= (size_t)written;
    } else if (errno == EAGAIN) {
      // The caller's descriptor does not block.
      (void)poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
    } else {
      return false;
    }
  }
  return true;
}

static void write_array(const struct writing* writing, int descriptor) {
  const struct tensor* tensor = writing->output.tensor;
  char header[npy_longest_header];
  if (!write_all(descriptor, header, npy_format_header(tensor, header)) ||
      !write_all(descriptor, tensor->data, tensor_size(tensor)))
    abandon(writing, "");
}

static bool copy_attributes(const struct destination* old, int descriptor) {
  return old->status.st_nlink == 1 && getxattr(old->path, "system.posix_acl_access", NULL, 0) < 0 &&
         fchown(descriptor, old->status.st_uid, old->status.st_gid) == 0 &&
         fchmod(descriptor, old->status.st_mode & 07777) == 0;
}

static void write_temporary(struct writing* writing, size_t index) {
  const bool is_old = writing->destination.kind == destination_old_file;
  const int descriptor = temporary_create(index, writing->destination.path, is_old ? 0600 : 0666);
  if (descriptor < 0) abandon(writing, "cannot make a file in its folder: ");
  write_array(writing, descriptor);
  writing->is_in_place = is_old && !copy_attributes(&writing->destination, descriptor);
  if (close(descriptor) != 0) abandon(writing, "");
}

// A named pipe is opened once for all its outputs, since its reader stops when it is closed.
static void write_streams(const struct writing* writings, size_t count) {
  int descriptor = -1;
  for (size_t i = 0; i < count; i++) {
    const struct destination* to = &writings[i].destination;
    if (is_file(&writings[i])) continue;
    if (descriptor < 0) {
      descriptor = to->kind == destination_descriptor
                       ? dup(to->descriptor)
                       : open(to->path, O_WRONLY | O_APPEND | O_NOCTTY);
    }
    if (descriptor < 0) abandon(&writings[i], "");
    write_array(&writings[i], descriptor);
    if (i + 1 < count && is_same_destination(to, &writings[i + 1].destination)) continue;
    if (close(descriptor) != 0) abandon(&writings[i], "");
    descriptor = -1;
  }
}

// The temporary has shown that the array fits on the disk. Removing it frees that space.
static void write_in_place(const struct writing* writing, size_t index) {
  temporary_remove(index);
  const int descriptor = open(writing->destination.path, O_WRONLY | O_TRUNC);
  if (descriptor < 0) abandon(writing, "");
  write_array(writing, descriptor);
  if (close(descriptor) != 0) abandon(writing, "");
}

static void commit_files(const struct writing* writings, size_t count) {
  const sigset_t held = hold_signals();
  // These go first, since they are the more likely to fail.
  for (size_t i = 0; i < count; i++) {
    if (writings[i].is_in_place) write_in_place(&writings[i], i);
  }
  for (size_t i = 0; i < count; i++) {
    if (!is_file(&writings[i]) || writings[i].is_in_place) continue;
    if (!temporary_rename(i, writings[i].destination.path)) abandon(&writings[i], "");
  }
  release_signals(&held);
}

void write_outputs(const struct output* outputs, size_t count) {
  struct writing writings[max_outputs] = {0};
  for (size_t i = 0; i < count; i++) {
    writings[i].output = outputs[i];
    writings[i].destination = find_destination(outputs[i].path);
    for (size_t j = 0; j < i; j++) {
      if ((is_file(&writings[i]) || is_file(&writings[j])) &&
          is_same_destination(&writings[i].destination, &writings[j].destination))
        die("%s: both outputs would go to this file", outputs[i].path);
    }
  }
  // A stream cannot be taken back, so it waits until the files are known to fit.
  for (size_t i = 0; i < count; i++) {
    if (is_file(&writings[i])) write_temporary(&writings[i], i);
  }
  write_streams(writings, count);
  commit_files(writings, count);
}
