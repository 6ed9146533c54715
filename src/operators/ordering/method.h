// An ordering, and the ways to order its rows.
#pragma once

#include "src/engine/axis.h"
#include "src/engine/parallel.h"
#include "src/engine/reduction/reducer.h"
#include "src/operators/ordering/row.h"

struct lutra_ordering;

// A way to order one row.
struct lutra_row_method {
  // The scratch bytes that `order` needs. A multiple of 64, as the memory's address must be.
  size_t (*size)(const struct lutra_ordering* ordering);
  // Shares the row out as ordering->plan.parts tasks.
  void (*order)(const struct lutra_ordering* ordering, const struct lutra_row* row, char* memory,
                pthreadpool_t threadpool);
  struct lutra_axis_costs costs;
};

// For any row.
extern const struct lutra_row_method lutra_quicksort;
// For a row that fits one network.
extern const struct lutra_row_method lutra_network_sort;
// For a sort of 8- or 16-bit elements.
extern const struct lutra_row_method lutra_counting_sort;
// For up to lutra_most_selected results, in memory that does not grow with the row.
extern const struct lutra_row_method lutra_selection;
// Selection, for an int64 row.
extern const struct lutra_row_method lutra_wide_selection;

// For a sort. Whether a sample of the row repeats itself.
bool lutra_sample_repeats(const struct lutra_ordering* ordering, const struct lutra_row* row);
// Sorts a long row of adjacent elements, or returns false with the input as it was.
bool lutra_try_tally(const struct lutra_ordering* ordering, const struct lutra_row* row,
                     pthreadpool_t threadpool);

// The last part of every create, once the keys are chosen.
void lutra_prepare_top_one(struct lutra_ordering* ordering, enum lutra_datatype datatype,
                           bool is_descending_topk);
// Finds each row's greatest element if that is all that is wanted, or returns false.
bool lutra_try_top_one(const struct lutra_ordering* ordering, const struct lutra_axis_rows* rows);

// The scratch bytes for ordering the rows in batches, or 0 if they are too long or too few.
size_t lutra_short_rows_size(const struct lutra_ordering* ordering);
// Does so, or returns false. Rows whose elements are adjacent must have no gaps between them.
bool lutra_try_short_rows(const struct lutra_ordering* ordering,
                          const struct lutra_axis_rows* rows);

enum { lutra_most_selected = 1024, lutra_most_parts = 16 };

struct lutra_ordering_plan {
  // A row of the input has `length` elements, and one of an output `kept`.
  size_t length, kept;
  const struct lutra_row_method* method;
  // As in the axis.
  size_t parts;
};

struct lutra_ordering {
  // From create.
  struct lutra_keys keys;
  // A stable ordering goes by merged keys, and carries the indices along.
  bool is_stable, has_values;
  struct lutra_index_type index_type;
  // For a descending topk. Otherwise its kernels are NULL.
  struct lutra_reducer argmax;
  // From reshape.
  struct lutra_ordering_plan plan;
  struct lutra_axis axis;
};

// The tensors of the axis.
enum { lutra_ordering_input, lutra_ordering_values, lutra_ordering_indices };

static inline struct lutra_row first_row(const struct lutra_axis_rows* rows) {
  return (struct lutra_row){rows->data[lutra_ordering_input], rows->data[lutra_ordering_values],
                            rows->data[lutra_ordering_indices], rows->stride};
}

static inline void skip_rows(struct lutra_row* row, const struct lutra_axis_rows* rows,
                             size_t count) {
  row->input += count * rows->pitches[lutra_ordering_input];
  if (row->values != NULL) row->values += count * rows->pitches[lutra_ordering_values];
  if (row->indices != NULL) row->indices += count * rows->pitches[lutra_ordering_indices];
}

static inline struct lutra_range part_of_row(const struct lutra_ordering_plan* plan, size_t part) {
  return part_of((struct lutra_split){plan->length, lutra_row_block, plan->parts}, part);
}
