// The first k of a long int64 row. It gathers the elements that come before the k-th of those so
// far, and passes over each block whose range shows that it has none.
#include "src/operators/ordering/selection.h"
#include "src/operators/ordering/wide.h"

// Long enough to hide the cost of a call, and short enough that most have no candidate.
enum { block_length = 256 };

// In the row's order among equal elements.
struct candidates {
  int64_t* elements;
  size_t* indices;
};

struct selection {
  // A topk of the candidates, whose number is its length.
  struct lutra_ordering pruning;
  struct candidates found, spare;
  int32_t* positions;
  char* pruning_memory;
};

// Only counts the bytes if there is no memory.
static size_t lay_out(const struct lutra_ordering* ordering, char* memory,
                      struct selection* selection) {
  const size_t k = ordering->plan.kept, capacity = most_candidates(k) + block_length;
  size_t used = 0;
  selection->pruning = *ordering;
  selection->pruning.plan = (struct lutra_ordering_plan){capacity, k, &lutra_quicksort, 1};
  selection->found.elements = carve_from(memory, &used, capacity, sizeof(int64_t));
  selection->found.indices = carve_from(memory, &used, capacity, sizeof(size_t));
  selection->spare.elements = carve_from(memory, &used, capacity, sizeof(int64_t));
  selection->spare.indices = carve_from(memory, &used, capacity, sizeof(size_t));
  selection->positions = carve_from(memory, &used, k, sizeof(int32_t));
  selection->pruning_memory =
      carve_from(memory, &used, lutra_quicksort.size(&selection->pruning), 1);
  return used;
}

static size_t wide_selection_size(const struct lutra_ordering* ordering) {
  struct selection unused;
  return lay_out(ordering, NULL, &unused);
}

// Keeps the first k of `count` candidates, in order.
static void prune(struct selection* selection, size_t count) {
  const struct candidates from = selection->found, to = selection->spare;
  const struct lutra_row row = {(const char*)from.elements, (char*)to.elements,
                                (char*)selection->positions, 1};
  selection->pruning.plan.length = count;
  lutra_quicksort.order(&selection->pruning, &row, selection->pruning_memory, NULL);
  for (size_t i = 0; i < selection->pruning.plan.kept; i++)
    to.indices[i] = from.indices[selection->positions[i]];
  selection->found = to;
  selection->spare = from;
}

// Adds those whose rank is within the limit to `count` candidates, and returns the new count.
static size_t gather(struct lutra_row row, size_t first, size_t end, int32_t flip, int64_t limit,
                     struct candidates found, size_t count) {
  for (size_t index = first; index < end; index++) {
    const int64_t element = wide_element(&row, index);
    if (wide_rank(element, flip) > limit) continue;
    found.elements[count] = element;
    found.indices[count++] = index;
  }
  return count;
}

static void select_first(const struct lutra_ordering* ordering, const struct lutra_row* row,
                         char* memory, pthreadpool_t threadpool) {
  (void)threadpool;
  const size_t length = ordering->plan.length, k = ordering->plan.kept;
  const int32_t flip = ordering->keys.wide.format.flip;
  struct selection selection;
  lay_out(ordering, memory, &selection);
  selection.pruning.index_type =
      lutra_choose_index_type(ordering->keys.target, lutra_datatype_int32);
  int64_t limit = INT64_MAX;
  size_t count = 0;
  for (size_t first = 0, taken; first < length; first += taken) {
    taken = size_min(length - first, block_length);
    const struct lutra_wide_range range = lutra_find_wide_range(&ordering->keys, row, first, taken);
    if (wide_rank(flip ? range.high : range.low, flip) > limit) continue;
    count = gather(*row, first, first + taken, flip, limit, selection.found, count);
    if (count <= most_candidates(k)) continue;
    prune(&selection, count);
    count = k;
    // A later element must come before the last of these.
    limit = wide_rank(selection.found.elements[k - 1], flip);
    if (limit == INT64_MIN) break;
    limit--;
  }
  prune(&selection, count);
  store_selected(ordering, row, selection.found.indices);
}

const struct lutra_row_method lutra_wide_selection = {
    wide_selection_size,
    select_first,
    {.least_share = 32768, .least_part = SIZE_MAX, .most_parts = 1}};
