#include "plan.h"

#include "nodes.h"

namespace lutra_executorch::backend {

Placed Plan::add_buffer(const View& dense, Buffer buffer) {
  buffers_.push_back(buffer);
  return {dense, buffers_.size() - 1};
}

void Plan::place_constant(Id id, const View& dense, const char* data) {
  values_[id] = add_buffer(dense, {Home::constant, 0, 0, const_cast<char*>(data)});
}

void Plan::place_input(Id id, const View& dense, size_t argument) {
  values_[id] = add_buffer(dense, {Home::argument, 0, argument});
}

// If the value is the whole of a buffer, its producer can write straight to the argument.
void Plan::place_output(Id id, size_t argument) {
  Placed tensor = values_[id];
  const Buffer& buffer = buffers_[tensor.buffer];
  if (buffer.home != Home::arena || !tensor.is_dense() || tensor.offset != 0 ||
      tensor.count() * tensor.element_size() != buffer.size)
    tensor = copy(tensor);
  buffers_[tensor.buffer].home = Home::argument;
  buffers_[tensor.buffer].position = argument;
}

Placed Plan::make(const View& like) {
  View dense = like;
  dense.make_dense();
  const size_t size = dense.count() * dense.element_size();
  total_size_ += size;
  require(fits_in_memory(dense) && total_size_ < PTRDIFF_MAX / 2, "a tensor is too large");
  return add_buffer(dense, {Home::arena, size});
}

Placed Plan::make_output(Id id, lutra_operator_t op, ScalarType type) {
  View shape(nullptr, type);
  ran(lutra_operator_output_shape(op, &shape.rank, shape.shape));
  return values_[id] = make(shape);
}

Placed Plan::copy(const Placed& tensor) {
  const Placed result = make(tensor);
  const SharedOperator op = create(*this, lutra_create_copy_nd, tensor.element_size(), 0);
  if (op != nullptr && ran(lutra_reshape_copy_nd(op.get(), tensor.rank, tensor.shape,
                                                 tensor.strides, nullptr, pool_))) {
    add(op, 0, {tensor, result}, [](lutra_operator_t op, void*, void* const* at, size_t) {
      return lutra_setup_copy_nd(op, at[0], at[1]);
    });
  }
  return result;
}

Placed Plan::dense(Id id) {
  if (!values_[id].is_dense()) values_[id] = copy(values_[id]);
  return values_[id];
}

Placed Plan::in_runs(Id id) {
  constexpr size_t long_run = 16;
  const Placed& tensor = values_[id];
  size_t run = 1;
  for (size_t d = tensor.rank; d-- > 0; run *= tensor.shape[d]) {
    if (tensor.shape[d] != 1 && tensor.strides[d] != static_cast<ptrdiff_t>(run)) break;
  }
  return run >= long_run ? tensor : dense(id);
}

bool Plan::add(const SharedOperator& op, size_t workspace_size, const std::vector<Placed>& tensors,
               Setup setup) {
  View workspace(nullptr, ScalarType::Byte);
  workspace.insert(0, workspace_size);
  Step step = {op, setup, {{make(workspace).buffer, 0}}};
  for (const Placed& tensor : tensors)
    step.places.emplace_back(tensor.buffer, tensor.offset * tensor.element_size());
  for (const auto& place : step.places) {
    Buffer& buffer = buffers_[place.first];
    buffer.first = std::min(buffer.first, steps_.size());
    buffer.last = steps_.size();
  }
  steps_.push_back(std::move(step));
  return !has_happened();
}

// First fit. The buffers were made in the order of their first steps.
size_t Plan::lay_out() {
  values_ = std::vector<Placed>();
  const auto end_of = [](const Buffer* buffer) {
    return buffer->position + (buffer->size + 63) / 64 * 64;
  };
  // By position.
  std::vector<const Buffer*> live;
  size_t arena_size = 0;
  for (Buffer& buffer : buffers_) {
    if (buffer.home != Home::arena || buffer.size == 0) continue;
    const auto has_ended = [&](const Buffer* other) { return other->last < buffer.first; };
    live.erase(std::remove_if(live.begin(), live.end(), has_ended), live.end());
    auto next = live.begin();
    for (; next != live.end() && end_of(&buffer) > (*next)->position; ++next)
      buffer.position = end_of(*next);
    live.insert(next, &buffer);
    arena_size = std::max(arena_size, end_of(&buffer));
  }
  return arena_size;
}

bool Plan::set_up() {
  std::vector<void*> addresses;
  for (const Step& step : steps_) {
    addresses.clear();
    for (const auto& [buffer, offset] : step.places) {
      char* const start = buffers_[buffer].address;
      addresses.push_back(start != nullptr ? start + offset : nullptr);
    }
    if (!ran(step.setup(step.op.get(), addresses[0], &addresses[1], addresses.size() - 1)))
      return false;
  }
  return true;
}

bool Plan::run(char* arena, const std::vector<char*>& arguments, pthreadpool_t pool) {
  for (Buffer& buffer : buffers_) {
    if (buffer.home == Home::constant) continue;
    char* const address = buffer.home == Home::argument ? arguments[buffer.position]
                          : buffer.size != 0            ? arena + buffer.position
                                                        : nullptr;
    if (std::exchange(buffer.address, address) != address) is_set_up_ = false;
  }
  is_set_up_ = is_set_up_ || set_up();
  return is_set_up_ && std::all_of(steps_.begin(), steps_.end(), [&](const Step& step) {
           return ran(lutra_run_operator(step.op.get(), pool));
         });
}

}  // namespace lutra_executorch::backend
