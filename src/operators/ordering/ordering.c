// Chooses the method for the rows, and has the axis engine take them to it.
#include "src/operators/ordering/ordering.h"

enum {
  // The row lengths from which counting beats comparing.
  least_counted_bytes = 400,
  least_counted_halves = 50000,
  // Selecting beats sorting on a row of this length that keeps no more than this share.
  least_selected_from = 1024,
  least_elements_for_each_kept = 32,
  // From this length, checking for few distinct values adds only 1% to a row that has many.
  least_tallied = 4096,
  // A longer row is selected from where it is, so that the workspace stays bounded.
  most_staged_selection = 16384,
  // No method but selection needs more bytes for an element, its overhead included.
  most_scratch_for_element = 20,
};

static const struct lutra_row_method* choose_method(const struct lutra_ordering* ordering) {
  const size_t length = ordering->plan.length, kept = ordering->plan.kept;
  const size_t size = ordering->keys.element_size;
  const bool keeps_few =
      ordering->is_stable && kept <= lutra_most_selected &&
      length >= size_max(least_elements_for_each_kept * kept, least_selected_from);
  if (is_wide(&ordering->keys)) return keeps_few ? &lutra_wide_selection : &lutra_quicksort;
  if (length <= network_capacity(&ordering->keys.kernels)) return &lutra_network_sort;
  if (ordering->is_stable) return keeps_few ? &lutra_selection : &lutra_quicksort;
  if (size == 1 && length >= least_counted_bytes) return &lutra_counting_sort;
  // The counters of 16-bit keys have 32 bits, so that they fit L2.
  const bool counts = size == 2 && length >= least_counted_halves && (uint64_t)length >> 32 == 0;
  return counts ? &lutra_counting_sort : &lutra_quicksort;
}

static void describe_tensors(struct lutra_ordering* ordering) {
  struct lutra_axis_tensor* tensors = ordering->axis.tensors;
  const size_t size = ordering->keys.element_size, kept = ordering->plan.kept;
  tensors[lutra_ordering_input] =
      (struct lutra_axis_tensor){.element_size = size, .length = ordering->plan.length};
  tensors[lutra_ordering_values] =
      (struct lutra_axis_tensor){.element_size = ordering->has_values ? size : 0,
                                 .length = kept,
                                 .is_output = true,
                                 .may_replace_input = !ordering->is_stable};
  tensors[lutra_ordering_indices] = (struct lutra_axis_tensor){
      .element_size = size_of(ordering->index_type.datatype), .length = kept, .is_output = true};
}

enum lutra_status lutra_plan_ordering(struct lutra_ordering* ordering, pthreadpool_t threadpool,
                                      size_t* workspace_size) {
  struct lutra_ordering_plan* plan = &ordering->plan;
  plan->method = choose_method(ordering);
  const bool selects = plan->method == &lutra_selection || plan->method == &lutra_wide_selection;
  if (!selects && (ordering->is_stable || is_wide(&ordering->keys)) && plan->length > INT32_MAX) {
    return LUTRA_FAIL(unsupported_parameter,
                      "the axis has %zu elements; it must have fewer than 2^31, except for topk "
                      "with k up to %d",
                      plan->length, lutra_most_selected);
  }
  describe_tensors(ordering);
  lutra_share_axis(&ordering->axis, plan->method->costs, threadpool);
  plan->parts = ordering->axis.parts;
  const bool counts_bytes =
      plan->method == &lutra_counting_sort && ordering->keys.element_size == 1;
  const bool fits =
      selects || counts_bytes || plan->length <= PTRDIFF_MAX / most_scratch_for_element;
  const size_t batch_size = lutra_short_rows_size(ordering);
  const size_t scratch_size = fits ? size_max(plan->method->size(ordering), batch_size) : SIZE_MAX;
  if (!selects || plan->length <= most_staged_selection)
    lutra_try_staging(&ordering->axis, scratch_size);
  if (batch_size != 0 && ordering->axis.staging != lutra_axis_unstaged)
    ordering->axis.staging = lutra_axis_staged_densely;
  return lutra_size_axis_workspace(&ordering->axis, scratch_size, workspace_size);
}

static void order_rows(const void* context, const struct lutra_axis_rows* rows) {
  const struct lutra_ordering* ordering = context;
  if (lutra_try_top_one(ordering, rows) || lutra_try_short_rows(ordering, rows)) return;
  struct lutra_row row = first_row(rows);
  const bool may_tally = ordering->plan.length >= least_tallied && !ordering->is_stable &&
                         !is_wide(&ordering->keys) && row.stride == 1;
  for (size_t left = rows->count; left != 0; left--) {
    if (!may_tally || !lutra_try_tally(ordering, &row, rows->threadpool))
      ordering->plan.method->order(ordering, &row, rows->scratch, rows->threadpool);
    skip_rows(&row, rows, 1);
  }
}

void lutra_run_ordering(const struct lutra_ordering* ordering,
                        char* const addresses[lutra_most_axis_tensors], void* workspace,
                        pthreadpool_t threadpool) {
  lutra_run_axis(&ordering->axis, ordering->keys.target, addresses, workspace, order_rows, ordering,
                 threadpool);
}
