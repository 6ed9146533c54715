// One family of operators as the API fuzzer sees it: arguments of any kind, and a reference.
#pragma once

#include <fuzzer/FuzzedDataProvider.h>

#include <cstring>
#include <memory>

#include "test/support/ordering_reference.h"
#include "test/support/registry.h"

namespace lutra::test {

// The last enumerator that has a name. They are numbered from 0, with no gap.
template <typename Enum>
Enum LastOf(const char* (*name)(Enum)) {
  int last = 0;
  while (std::strcmp(name(static_cast<Enum>(last + 1)), "unknown") != 0) last++;
  return static_cast<Enum>(last);
}

// Mostly values that a call accepts, and now and then any at all.
class Arguments : public FuzzedDataProvider {
 public:
  using FuzzedDataProvider::FuzzedDataProvider;

  bool Strays() { return ConsumeIntegral<uint8_t>() >= 250; }
  int Between(int low, int high) {
    return Strays() ? ConsumeIntegral<int32_t>() : ConsumeIntegralInRange(low, high);
  }
  template <typename Enum>
  Enum UpTo(Enum last, int first = 0) {
    return static_cast<Enum>(Between(first, last) & INT32_MAX);
  }
  lutra_datatype Datatype();
  lutra_datatype IndexType() { return Strays() ? Datatype() : PickValueInArray(kIndexTypes); }
  lutra_unary_operator UnaryOperator();
  lutra_binary_operator BinaryOperator();
  lutra_unary_params UnaryParams();
  uint32_t NoFlags() { return static_cast<uint32_t>(Between(0, 0)); }
  uint32_t Arithmetic() {
    return Strays() ? ConsumeIntegral<uint32_t>() : PickValueInArray({0u, 0u, 0u, 1u, 2u, 4u, 8u});
  }
  float Float();
  lutra_quantization_params Quantization(lutra_datatype type);
  size_t Extent();
  Shape AnyShape();
  // One that is likely to broadcast to `shape`.
  Shape Within(Shape shape);
  int32_t Axis(const Shape& shape) {
    return Between(-static_cast<int>(shape.size()), static_cast<int>(shape.size()));
  }
};

// Only the size of the datatype matters to data that is merely moved.
struct Tensor {
  lutra_datatype type;
  size_t elements;

  [[nodiscard]] size_t Size() const { return (elements * lutra_datatype_bits(type) + 7) / 8; }
};

struct Buffers {
  void* workspace;
  std::vector<void*> inputs, outputs;
};

class Subject {
 public:
  virtual ~Subject() = default;
  // The same operator with the arguments of another reshape.
  virtual std::unique_ptr<Subject> Reshaped(Arguments& arguments) const = 0;

  virtual lutra_status Create(lutra_operator_t* op) const = 0;
  virtual lutra_status Reshape(lutra_operator_t op, size_t* workspace_size,
                               pthreadpool_t pool) const = 0;
  virtual lutra_status Setup(lutra_operator_t op, const Buffers& buffers) const = 0;
  virtual lutra_status RunEagerly(const Buffers& buffers, pthreadpool_t pool) const = 0;

  // The rest is for arguments that reshape has accepted, with the output's shape that it gave.
  [[nodiscard]] virtual std::vector<Tensor> Inputs() const = 0;
  [[nodiscard]] virtual std::vector<Tensor> Outputs(const Shape& shape) const = 0;
  // Makes random inputs into ones that the operator is meant for.
  virtual void Prepare(std::vector<Bytes>& /*inputs*/) const {}
  [[nodiscard]] virtual bool IsRight(const Shape& shape, lutra_status status,
                                     const std::vector<Bytes>& inputs,
                                     const std::vector<Bytes>& outputs) const = 0;
};

// The base of each family, which has DrawShapes.
template <typename Self>
class SubjectOf : public Subject {
 public:
  std::unique_ptr<Subject> Reshaped(Arguments& arguments) const override {
    auto copy = std::make_unique<Self>(static_cast<const Self&>(*this));
    copy->DrawShapes(arguments);
    return copy;
  }
};

// One for each reshape call, which must refuse the operators of every other entry.
using FuzzedFamily = Registered<std::unique_ptr<Subject> (*)(Arguments&)>;

template <typename Self, auto... kMore>
std::unique_ptr<Subject> Draw(Arguments& arguments) {
  return std::make_unique<Self>(arguments, kMore...);
}

// The references are slow, so a long tensor is judged at about 200 places, this far apart.
inline size_t JudgingStep(size_t count) { return count / 200 + 1; }

}  // namespace lutra::test
