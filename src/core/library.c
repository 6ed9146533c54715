#include "src/core/library.h"

#include <stdbool.h>
#include <stdlib.h>

#include "src/core/default_target.h"
#include "src/core/error.h"
#include "src/platform/lock.h"

static void* allocate_with_malloc(void* context, size_t size) {
  (void)context;
  return malloc(size);
}

static void deallocate_with_free(void* context, void* pointer) {
  (void)context;
  free(pointer);
}

static struct lutra_allocator memory = {NULL, allocate_with_malloc, deallocate_with_free};
atomic_bool lutra_is_initialized;

static enum lutra_status initialize_once(const struct lutra_allocator* allocator) {
  static struct lutra_lock lock;
  LUTRA_RETURN_IF_ERROR(lutra_detect_target());
  acquire_lock(&lock);
  if (!lutra_is_initialized && allocator != NULL) memory = *allocator;
  lutra_is_initialized = true;
  release_lock(&lock);
  return lutra_status_success;
}

enum lutra_status lutra_initialize(const struct lutra_allocator* allocator) {
  if (allocator != NULL && (allocator->allocate == NULL || allocator->deallocate == NULL)) {
    return LUTRA_FAIL(invalid_parameter, "allocator->%s is NULL",
                      allocator->allocate == NULL ? "allocate" : "deallocate");
  }
  if (!lutra_is_initialized) LUTRA_RETURN_IF_ERROR(initialize_once(allocator));
  if (allocator != NULL &&
      (allocator->context != memory.context || allocator->allocate != memory.allocate ||
       allocator->deallocate != memory.deallocate)) {
    return LUTRA_FAIL(invalid_state,
                      "the library already has another allocator; call lutra_initialize before the "
                      "first create or eager call");
  }
  return lutra_status_success;
}

enum lutra_status lutra_allocate(size_t size, void** pointer) {
  *pointer = memory.allocate(memory.context, size);
  if (*pointer == NULL) return LUTRA_FAIL(out_of_memory, "could not allocate %zu bytes", size);
  return lutra_status_success;
}

void lutra_deallocate(void* pointer) {
  if (pointer != NULL) memory.deallocate(memory.context, pointer);
}

#define DOTTED(major, minor, patch) #major "." #minor "." #patch
#define VERSION_TEXT(major, minor, patch) DOTTED(major, minor, patch)

const char* lutra_version(void) {
  return VERSION_TEXT(LUTRA_VERSION_MAJOR, LUTRA_VERSION_MINOR, LUTRA_VERSION_PATCH);
}
