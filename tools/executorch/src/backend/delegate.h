// One loaded payload.
#pragma once

#include <executorch/runtime/core/evalue.h>
#include <executorch/runtime/core/span.h>

#include "../threads.h"
#include "nodes.h"

namespace lutra_executorch::backend {

class Arenas;

class Delegate {
 public:
  // Creates the operators, and plans them for the shapes of the export's example. It keeps nothing
  // of the payload or the store. This and run give the reason for a failure, and otherwise "".
  std::string load(std::string_view payload, DataStore store);

  std::string run(executorch::runtime::Span<executorch::runtime::EValue*> arguments);

 private:
  // An argument's shape is in the order of its memory.
  struct Port {
    Id id;
    size_t argument;
    View shape;
  };

  struct Held {
    Id id;
    View shape;
    SharedBytes data;
  };

  struct LoadedNode {
    const char* name;
    Planner planner;
  };

  bool load_nodes(Loader& loader);

  // With a graph, each node's output must be as large as the graph says.
  bool make_plan(const Threads& threads, Failure& failure, const Graph* example = nullptr);

  size_t value_count_ = 0;
  std::vector<Port> inputs_, outputs_;
  std::vector<Held> constants_;
  std::vector<LoadedNode> nodes_;
  std::shared_ptr<Arenas> arenas_;

  // For the shapes in the ports.
  std::optional<Plan> plan_;
  size_t thread_count_ = 0, arena_size_ = 0;
  std::vector<char*> addresses_;
};

}  // namespace lutra_executorch::backend
