// A graph's constants: where they come from, and how delegates share what is made of them.
#pragma once

#include <functional>
#include <memory>

#include "graph.h"

namespace lutra_executorch::backend {

using SharedBytes = std::shared_ptr<const char>;

// Gives the first `size` bytes with that name, or NULL. Without a store every named constant is
// zeros, which is enough to learn whether Lutra can run the graph.
using DataStore = std::function<SharedBytes(std::string_view key, size_t size)>;

class Constants {
 public:
  Constants(DataStore store, Failure& failure) : store_(std::move(store)), failure_(failure) {}

  // Its bytes, which must be `size`, aligned for any element. They may be the payload's or the
  // store's, so keep them only while loading. NULL on a failure.
  SharedBytes borrow(const Constant& constant, size_t size);

  // The same for a value's elements, as a copy that may be kept.
  SharedBytes keep(const Value& value);

  // What `make` gives, or what it gave for a delegate that is still loaded. A constant's name is a
  // hash of its bytes, so with the form that it is to take, that says what the result is.
  std::shared_ptr<void> share(const Value& value, std::initializer_list<size_t> form,
                              const std::function<std::shared_ptr<void>()>& make);

  // For memory that loading needs. NULL on a failure.
  std::shared_ptr<char> allocate(size_t size);

 private:
  DataStore store_;
  Failure& failure_;
};

}  // namespace lutra_executorch::backend
