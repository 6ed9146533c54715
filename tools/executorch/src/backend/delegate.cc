#include "delegate.h"

#include <mutex>
#include <new>

namespace lutra_executorch::backend {

// Memory for the tensors within a run. A program may have hundreds of delegates, so all share one
// arena, or one for each that runs at the same time. The last delegate to go frees them.
class Arenas {
 public:
  struct alignas(64) Line {
    char bytes[64];
  };

  struct Arena {
    std::unique_ptr<Line[]> lines;
    size_t size = 0;
  };

  static std::shared_ptr<Arenas> shared() {
    static std::mutex mutex;
    static std::weak_ptr<Arenas> current;
    const std::lock_guard lock(mutex);
    std::shared_ptr<Arenas> arenas = current.lock();
    if (arenas == nullptr) current = arenas = std::make_shared<Arenas>();
    return arenas;
  }

  // It is smaller than `size` if there is too little memory.
  Arena take(size_t size) {
    Arena arena;
    if (const std::lock_guard lock(mutex_); !idle_.empty()) {
      arena = std::move(idle_.back());
      idle_.pop_back();
    }
    if (arena.size >= size) return arena;
    arena.lines.reset();
    arena.lines.reset(new (std::nothrow) Line[size / sizeof(Line)]);
    arena.size = arena.lines != nullptr ? size : 0;
    return arena;
  }

  void give_back(Arena arena) {
    const std::lock_guard lock(mutex_);
    idle_.push_back(std::move(arena));
  }

 private:
  std::mutex mutex_;
  std::vector<Arena> idle_;
};

namespace {

using executorch::runtime::EValue;
using executorch::runtime::Span;

const Tensor* find_argument(Span<EValue*> arguments, size_t position, ScalarType type) {
  if (position >= arguments.size() || !arguments[position]->isTensor()) return nullptr;
  const Tensor& tensor = arguments[position]->toTensor();
  return tensor.scalar_type() == type && tensor.dim() <= LUTRA_MAX_DIMS ? &tensor : nullptr;
}

// The graph has one dimension where a tensor has none.
size_t stored_rank(const Tensor& tensor) { return std::max<size_t>(tensor.dim(), 1); }

size_t stored_extent(const Tensor& tensor, size_t d) {
  return tensor.dim() != 0 ? tensor.sizes()[tensor.dim_order()[d]] : 1;
}

bool is_stored_as(const Tensor& tensor, const View& shape) {
  if (stored_rank(tensor) != shape.rank) return false;
  for (size_t d = 0; d < shape.rank; d++) {
    if (stored_extent(tensor, d) != shape.shape[d]) return false;
  }
  return true;
}

bool resize_output(const Tensor& tensor, const View& stored) {
  if (is_stored_as(tensor, stored)) return true;
  if (static_cast<size_t>(tensor.dim()) != stored.rank)
    return static_cast<size_t>(tensor.numel()) == stored.count();
  View shape = stored;
  for (size_t d = 0; d < shape.rank; d++) shape.shape[tensor.dim_order()[d]] = stored.shape[d];
  return resize(tensor, shape);
}

}  // namespace

std::string Delegate::load(std::string_view bytes, DataStore store) {
  const Threads threads;
  Loader loader(std::move(store), threads.pool());
  Payload payload(bytes);
  if (!payload.read(loader.graph, loader)) return loader.reason();
  fuse(loader.graph);
  const std::vector<Value>& values = loader.graph.values;
  value_count_ = values.size();
  for (Id id = 0; id < values.size(); id++) {
    if (values[id].input) inputs_.push_back({id, *values[id].input, values[id].example});
    if (values[id].output) outputs_.push_back({id, *values[id].output, values[id].example});
  }
  arenas_ = Arenas::shared();
  if (load_nodes(loader) && loader.require(!payload.is_damaged(), "the payload is damaged"))
    make_plan(threads, loader, &loader.graph);
  return loader.reason();
}

bool Delegate::load_nodes(Loader& loader) {
  const std::vector<Value>& values = loader.graph.values;
  // The constants that are read as tensors, and not packed.
  std::vector<bool> is_read(values.size());
  for (const Port& port : outputs_) is_read[port.id] = true;
  for (const Node& node : loader.graph.nodes) {
    loader.set_subject(node.type->name);
    nodes_.push_back({node.type->name, node.type->handler(loader, node)});
    if (loader.has_happened()) return false;
    for (size_t i = 0; i < node.inputs.size(); i++) {
      if (!is_layer(node) || (i != 1 && i != 2)) is_read[node.inputs[i]] = true;
    }
  }
  loader.set_subject(nullptr);
  for (Id id = 0; id < values.size(); id++) {
    if (is_read[id] && values[id].constant)
      constants_.push_back({id, values[id].example, loader.constants.keep(values[id])});
  }
  return !loader.has_happened();
}

bool Delegate::make_plan(const Threads& threads, Failure& failure, const Graph* example) {
  Plan& plan = plan_.emplace(value_count_, threads.pool());
  for (const Held& held : constants_) plan.place_constant(held.id, held.shape, held.data.get());
  for (const Port& port : inputs_) plan.place_input(port.id, port.shape, port.argument);
  for (size_t i = 0; i < nodes_.size() && !plan.has_happened(); i++) {
    plan.set_subject(nodes_[i].name);
    if (!nodes_[i].planner(plan) || example == nullptr) continue;
    const Id id = example->nodes[i].output;
    plan.require(plan[id].count() == example->values[id].example.count(),
                 "its output's size is not the one that the graph gives");
  }
  plan.set_subject(nullptr);
  for (Port& port : outputs_) {
    if (plan.has_happened()) break;
    port.shape = plan[port.id];
    plan.place_output(port.id, port.argument);
  }
  if (plan.has_happened()) {
    failure.fail(plan.reason());
    plan_.reset();
    return false;
  }
  arena_size_ = plan.lay_out();
  thread_count_ = threads.count();
  return true;
}

std::string Delegate::run(Span<EValue*> arguments) {
  constexpr const char* misfit = "an argument is not the kind of tensor that the graph has";
  const Threads threads;
  if (threads.count() != thread_count_) plan_.reset();
  addresses_.resize(arguments.size());
  for (Port& port : inputs_) {
    const Tensor* const tensor = find_argument(arguments, port.argument, port.shape.type);
    if (tensor == nullptr) return misfit;
    addresses_[port.argument] = static_cast<char*>(tensor->mutable_data_ptr());
    if (is_stored_as(*tensor, port.shape)) continue;
    port.shape.rank = stored_rank(*tensor);
    for (size_t d = 0; d < port.shape.rank; d++) port.shape.shape[d] = stored_extent(*tensor, d);
    port.shape.make_dense();
    plan_.reset();
  }
  if (Failure failure; !plan_ && !make_plan(threads, failure)) return failure.reason();
  for (const Port& port : outputs_) {
    const Tensor* const tensor = find_argument(arguments, port.argument, port.shape.type);
    // The outputs come last. An input may be in memory that cannot be written.
    if (tensor == nullptr || port.argument + outputs_.size() < arguments.size()) return misfit;
    if (!resize_output(*tensor, port.shape)) return "an output cannot take the result's shape";
    addresses_[port.argument] = static_cast<char*>(tensor->mutable_data_ptr());
  }
  Arenas::Arena arena = arenas_->take(arena_size_);
  if (arena.size < arena_size_) return "there is not enough memory";
  const bool has_run =
      plan_->run(reinterpret_cast<char*>(arena.lines.get()), addresses_, threads.pool());
  arenas_->give_back(std::move(arena));
  if (has_run) return "";
  std::string reason = plan_->reason();
  plan_.reset();
  return reason;
}

}  // namespace lutra_executorch::backend
