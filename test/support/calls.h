// Calls an operator of any family, eagerly or through its lifecycle.
//
// A "call" is a struct that holds the arguments of one family's create and reshape. It has:
//   Create(&op)
//   Reshape(op, &workspace_size, pool), which leaves the size alone if the family has no workspace
//   Setup(op, workspace, addresses)
//   RunEagerly(addresses, pool)
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "test/support/elements.h"

namespace lutra::test {

enum class Mode { kLifecycle, kEager };
inline constexpr Mode kModes[] = {Mode::kLifecycle, Mode::kEager};
inline std::string NameOf(Mode mode) { return mode == Mode::kEager ? "eager" : "lifecycle"; }

// Any pointer converts to this, and this to any pointer.
class Address {
 public:
  Address(const void* pointer = nullptr) : pointer_(const_cast<void*>(pointer)) {}
  template <typename T>
  operator T*() const {
    return static_cast<T*>(pointer_);
  }

 private:
  void* pointer_;
};

// Of the tensors, in the order in which the family's setup takes them.
using Addresses = std::vector<Address>;

struct OperatorDeleter {
  void operator()(lutra_operator_t op) const { lutra_delete_operator(op); }
};
using Operator = std::unique_ptr<lutra_operator, OperatorDeleter>;

template <typename Call>
lutra_status Create(const Call& call, Operator* op) {
  lutra_operator_t created = nullptr;
  const lutra_status status = call.Create(&created);
  op->reset(created);
  return status;
}

// Stops at the first step that fails. The workspace is on the heap, unless `place` finds it room.
template <typename Call>
lutra_status Perform(const Call& call, Mode mode, const Addresses& at, pthreadpool_t pool = nullptr,
                     const std::function<void*(size_t size)>& place = nullptr) {
  if (mode == Mode::kEager) return call.RunEagerly(at, pool);
  Operator op;
  size_t size = 0;
  if (const lutra_status status = Create(call, &op)) return status;
  if (const lutra_status status = call.Reshape(op.get(), &size, pool)) return status;
  Bytes heap(place ? 0 : size);
  void* workspace = place && size != 0 ? place(size) : heap.data();
  if (const lutra_status status = call.Setup(op.get(), workspace, at)) return status;
  return lutra_run_operator(op.get(), pool);
}

template <typename T>
const T* DataOrNull(const std::vector<T>& all) {
  return all.empty() ? nullptr : all.data();
}

}  // namespace lutra::test
