// The operators that a graph runs for given shapes of its inputs, and the places of its tensors.
//
// A transpose, slice or reshape only changes a tensor's strides. It becomes a copy where a later
// node needs a dense tensor, and not before.
#pragma once

#include <memory>

#include "graph.h"

namespace lutra_executorch::backend {

using SharedOperator = std::shared_ptr<lutra_operator>;

// A view of one of the plan's buffers. Its `data` is unused.
struct Placed : View {
  size_t buffer = 0;
  // In elements.
  size_t offset = 0;
};

// Whether sizes that are computed from this shape cannot overflow.
inline bool fits_in_memory(const View& view) {
  auto size = static_cast<double>(view.element_size());
  for (size_t d = 0; d < view.rank; d++)
    size *= static_cast<double>(std::max<size_t>(view.shape[d], 1));
  return size < static_cast<double>(PTRDIFF_MAX / 2);
}

class Plan : public Failure {
 public:
  // Calls an operator's setup with the addresses of a step's tensors.
  using Setup = lutra_status (*)(lutra_operator_t op, void* workspace, void* const* tensors,
                                 size_t count);

  Plan(size_t values, pthreadpool_t pool) : pool_(pool), values_(values) {}

  // ---- For the delegate ----

  void place_constant(Id id, const View& dense, const char* data);
  void place_input(Id id, const View& dense, size_t argument);
  // Call it once every node has been planned.
  void place_output(Id id, size_t argument);

  // Gives each buffer a place in the arena that no other has while it lives, and returns the size.
  size_t lay_out();

  // The arena is aligned to 64 bytes.
  bool run(char* arena, const std::vector<char*>& arguments, pthreadpool_t pool);

  // ---- For a node ----

  pthreadpool_t pool() const { return pool_; }
  Placed& operator[](Id id) { return values_[id]; }

  // Makes the value dense, by a copy if need be.
  Placed dense(Id id);

  // The value as it is if it has long runs of adjacent elements, and otherwise dense.
  Placed in_runs(Id id);

  // A new dense tensor of that shape and dtype.
  Placed make(const View& like);
  Placed copy(const Placed& tensor);

  // Places the value in a new tensor, which has the output shape of a reshaped operator.
  Placed make_output(Id id, lutra_operator_t op, ScalarType type);

  // The operator has been reshaped. Returns whether all is well.
  bool add(const SharedOperator& op, size_t workspace_size, const std::vector<Placed>& tensors,
           Setup setup);

 private:
  enum class Home { arena, constant, argument };

  struct Buffer {
    Home home;
    size_t size;
    // In the arena, or among the arguments.
    size_t position = 0;
    char* address = nullptr;
    // The steps that use it.
    size_t first = SIZE_MAX, last = 0;
  };

  struct Step {
    SharedOperator op;
    Setup setup;
    // A buffer and an offset in bytes, for the workspace and then for each tensor.
    std::vector<std::pair<size_t, size_t>> places;
  };

  Placed add_buffer(const View& dense, Buffer buffer);
  bool set_up();

  // Only for planning.
  pthreadpool_t pool_;
  std::vector<Placed> values_;
  size_t total_size_ = 0;

  std::vector<Buffer> buffers_;
  std::vector<Step> steps_;
  bool is_set_up_ = false;
};

}  // namespace lutra_executorch::backend
