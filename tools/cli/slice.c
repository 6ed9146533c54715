#include "tools/cli/slice.h"

#include <inttypes.h>

#include "tools/cli/die.h"
#include "tools/cli/scan.h"

struct item {
  enum { item_index, item_range, item_ellipsis, item_new_axis } kind;
  bool has_start, has_stop;
  int64_t start, stop, step;
};

struct items {
  size_t count;
  struct item each[tensor_max_rank];
};

static bool take_bound(const char** at, int64_t* bound) {
  return take_integer(at, -INT64_MAX, INT64_MAX, bound);
}

static bool take_item(const char** at, void* context) {
  struct items* items = context;
  if (items->count == tensor_max_rank) die("--slice has more than %d items", tensor_max_rank);
  struct item* item = &items->each[items->count++];
  *item = (struct item){.kind = item_index, .step = 1};
  if (take_word(at, "...")) {
    item->kind = item_ellipsis;
  } else if (take_word(at, "none")) {
    item->kind = item_new_axis;
  } else {
    item->has_start = take_bound(at, &item->start);
    if (!take_word(at, ":")) return item->has_start;
    item->kind = item_range;
    item->has_stop = take_bound(at, &item->stop);
    if (take_word(at, ":")) take_bound(at, &item->step);
  }
  return true;
}

static size_t count_kind(const struct items* items, unsigned kind) {
  size_t count = 0;
  for (size_t i = 0; i < items->count; i++) count += items->each[i].kind == kind;
  return count;
}

static void add_axis(struct slice* slice, size_t extent, size_t stride) {
  if (slice->rank == tensor_max_rank) die("--slice gives more than %d dimensions", tensor_max_rank);
  slice->shape[slice->rank] = extent;
  // A step that is never taken may be too large for a stride.
  slice->strides[slice->rank++] = extent > 1 ? (ptrdiff_t)stride : 0;
}

// Counts from the end if negative, and stops at the ends. Going down, the far end is -1.
static int64_t clip_bound(int64_t bound, int64_t extent, bool is_down) {
  if (bound < 0) bound += extent;
  return bound < 0 ? -(int64_t)is_down : bound >= extent ? extent - is_down : bound;
}

static void apply(struct slice* slice, const struct item* item, const struct tensor* tensor,
                  size_t axis) {
  if (tensor->shape[axis] > PTRDIFF_MAX) die("axis %zu is too long to slice", axis);
  const int64_t extent = (int64_t)tensor->shape[axis];
  size_t stride = 1;
  for (size_t i = axis + 1; i < tensor->rank; i++) stride *= tensor->shape[i];
  if (item->kind == item_index) {
    if (item->start < -extent || item->start >= extent) {
      die("--slice has index %" PRId64 " for axis %zu, whose extent is %" PRId64, item->start, axis,
          extent);
    }
    slice->start += (size_t)clip_bound(item->start, extent, false) * stride;
    return;
  }
  if (item->step == 0) die("--slice has a step of 0 for axis %zu", axis);
  const bool is_down = item->step < 0;
  const int64_t near = is_down ? extent - 1 : 0, far = is_down ? -1 : extent;
  const int64_t start = item->has_start ? clip_bound(item->start, extent, is_down) : near,
                stop = item->has_stop ? clip_bound(item->stop, extent, is_down) : far;
  const int64_t span = is_down ? start - stop : stop - start;
  add_axis(slice, span <= 0 ? 0 : (size_t)((span - 1) / imaxabs(item->step) + 1),
           (size_t)item->step * stride);
  slice->start += (size_t)start * stride;
}

struct slice parse_slice(const char* text, const struct tensor* tensor) {
  struct items items = {0};
  if (!scan_list(text, take_item, &items)) {
    die("--slice is \"%s\"; it must be indices or START:STOP:STEP with commas between, such as "
        "0,1:5,::-1",
        text);
  }
  const size_t named = count_kind(&items, item_index) + count_kind(&items, item_range);
  if (named > tensor->rank)
    die("--slice names %zu axes, but the input has %zu", named, tensor->rank);
  if (count_kind(&items, item_ellipsis) > 1) die("--slice has ... more than once");

  const struct item whole = {.kind = item_range, .step = 1};
  struct slice slice = {0};
  size_t axis = 0;
  for (const struct item* item = items.each; item < items.each + items.count; item++) {
    if (item->kind == item_new_axis) {
      add_axis(&slice, 1, 0);
    } else if (item->kind == item_ellipsis) {
      for (size_t i = named; i < tensor->rank; i++) apply(&slice, &whole, tensor, axis++);
    } else {
      apply(&slice, item, tensor, axis++);
    }
  }
  while (axis < tensor->rank) apply(&slice, &whole, tensor, axis++);
  // An empty slice has no first element.
  for (size_t i = 0; i < slice.rank; i++) {
    if (slice.shape[i] == 0) slice.start = 0;
  }
  return slice;
}
