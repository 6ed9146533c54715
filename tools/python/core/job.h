// Operators that are set up, with all that they need to run.
#pragma once

#include <memory>
#include <vector>

#include "errors.h"
#include "threads.h"

namespace lutra {

struct OperatorDeleter {
  void operator()(lutra_operator_t op) const { lutra_delete_operator(op); }
};
using Operator = std::unique_ptr<lutra_operator, OperatorDeleter>;

// Takes one of the library's create calls, with all but its last argument.
template <typename Create, typename... Arguments>
Operator create_operator(Create create, Arguments... arguments) {
  lutra_operator_t op = nullptr;
  check(create(arguments..., &op));
  return Operator(op);
}

// It must not move, since the operators point into it.
struct Job {
  Job() {
    owners.reserve(6);
    if (threads.count > 1) check(lutra_wrap_host_threads(&threads, &pool));
  }

  // Calls the function on each operator in order, until it gives another status than success.
  template <typename Function>
  lutra_status for_each(Function function) const {
    lutra_status status = lutra_status_success;
    const auto visit = [&](const Operator& op) {
      if (op && status == lutra_status_success) status = function(op.get());
    };
    for (const Operator& op : before) visit(op);
    visit(main);
    for (const Operator& op : after) visit(op);
    return status;
  }

  // Needs no GIL.
  lutra_status run() const {
    return for_each([this](lutra_operator_t op) { return lutra_run_operator(op, pool); });
  }

  const lutra_host_threads threads = current_threads();
  pthreadpool_t pool = nullptr;
  // The operators before the main one copy or convert its inputs, and those after it fill `out`.
  std::vector<Operator> before, after;
  Operator main;
  // These keep the tensors' memory alive.
  std::vector<nb::object> owners;
  std::unique_ptr<char[]> workspace;
  // The element of an operand that was given as a number. A call has at most one.
  uint64_t number = 0;
};

// If this thread is recording, takes the job over.
void offer_to_recording(std::unique_ptr<Job>& job);

}  // namespace lutra
