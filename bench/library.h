// Lutra or a build of XNNPACK, behind one interface.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "test/support/binary_reference.h"

namespace lutra::bench {

using test::Binary;
using test::Shape;
using test::Unary;

struct Tensors {
  const void* a;
  const void* b;
  void* y;
};

struct Rows {
  size_t batch_size, channels, stride;
};

// Empty where the library does not have the operator.
using Job = std::function<void(pthreadpool_t)>;

class Library {
 public:
  virtual ~Library() = default;
  [[nodiscard]] virtual std::string Name() const = 0;
  // Each library brings its own pthreadpool.
  [[nodiscard]] virtual pthreadpool_t CreatePool(size_t threads) const = 0;
  virtual void DestroyPool(pthreadpool_t pool) const = 0;
  // Whether a peer runs the operator with a vector kernel on this CPU.
  [[nodiscard]] virtual bool Vectorizes(const Unary&) const { return false; }
  [[nodiscard]] virtual bool Vectorizes(const Binary&) const { return false; }
  // Sets the operator up, so that the job is only its run.
  [[nodiscard]] virtual Job Prepare(const Unary& unary, Rows rows, Tensors tensors,
                                    pthreadpool_t pool) const = 0;
  [[nodiscard]] virtual Job Prepare(const Binary& binary, const Shape& a, const Shape& b,
                                    Tensors tensors, pthreadpool_t pool) const = 0;
  [[nodiscard]] virtual Job Eager(const Unary& unary, Rows rows, Tensors tensors) const = 0;
  // Creates the operator and deletes it.
  [[nodiscard]] virtual Job Create(const Unary& unary) const = 0;
};

std::unique_ptr<Library> LoadLutra();
// Throws std::runtime_error if a call of Lutra's has failed.
void Check(lutra_status status);
// A job that runs one of Lutra's operators, and owns it.
Job Runs(lutra_operator_t op);
std::string LutraKernel(const Unary& unary);
std::string LutraKernel(const Binary& binary);

// Enumerators and signatures differ between XNNPACK's versions, and are read from its header.
// Throws std::runtime_error.
std::unique_ptr<Library> LoadXnnpack(const std::string& library_path,
                                     const std::string& header_path);

}  // namespace lutra::bench
