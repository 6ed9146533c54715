// Lays out a workspace: a part that all workers share, and then a part for each of them.
#pragma once

#include "src/core/checks.h"

enum {
  // Each piece starts on a cache line.
  lutra_piece_alignment = 64,
  // Each part starts on a multiple of the widest vector.
  lutra_part_alignment = 128,
};

// Adds a piece of `count` elements to a part that has *size bytes so far, and returns its offset.
// A size that overflows becomes SIZE_MAX and stays so, which size_workspace then refuses.
static inline size_t carve(size_t* size, size_t count, size_t element_size) {
  const size_t offset = *size;
  const bool fits = size_multiply_add(count, element_size, offset, size);
  *size = fits ? round_up(*size, lutra_piece_alignment) : SIZE_MAX;
  return offset;
}

// The same for a layout that is found again at each run: the piece itself, or NULL if `memory` is.
static inline void* carve_from(char* memory, size_t* size, size_t count, size_t element_size) {
  const size_t offset = carve(size, count, element_size);
  return memory == NULL ? NULL : memory + offset;
}

struct lutra_workspace {
  size_t workers, shared_size, worker_size;
};

// The bytes to ask the caller for, who need not align them. 0 if the parts are empty.
static inline enum lutra_status size_workspace(const struct lutra_workspace* layout, size_t* size) {
  *size = 0;
  const size_t either = layout->shared_size | layout->worker_size;
  if (either == 0 ||
      (either <= PTRDIFF_MAX - (size_t)2 * lutra_part_alignment &&
       size_multiply_add(
           layout->workers, round_up(layout->worker_size, lutra_part_alignment),
           round_up(layout->shared_size, lutra_part_alignment) + lutra_part_alignment - 1, size)))
    return lutra_status_success;
  return LUTRA_FAIL(invalid_parameter,
                    "the size of the workspace overflows; the shape is too large");
}

// An empty workspace may be NULL, to which C lets no offset be added, not even 0. So that gets
// another address, which is never used.
static inline char* shared_memory(const struct lutra_workspace* layout, void* workspace) {
  if ((layout->shared_size | layout->worker_size) == 0) return (char*)layout;
  return (char*)workspace + (0 - (uintptr_t)workspace) % lutra_part_alignment;
}

static inline char* worker_memory(const struct lutra_workspace* layout, void* workspace,
                                  size_t worker) {
  return shared_memory(layout, workspace) + round_up(layout->shared_size, lutra_part_alignment) +
         worker * round_up(layout->worker_size, lutra_part_alignment);
}
