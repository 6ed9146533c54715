// A subject describes an operator to the tests that treat every family alike:
// - the digests, which are hashes of results that every target must agree on;
// - the workloads, which are run with a failing allocator, on many threads and on a small stack;
// - the fuzzer, which makes any calls in any order.
// A family has one file in this folder. rope.cc is a short one to copy.
#pragma once

#include "test/subjects/arguments.h"
#include "test/support/registry.h"

namespace lutra::test {

struct Tensor {
  // A copy is an output in which the bits of a NaN are promised too.
  enum class Role { kInput, kOptionalInput, kOutput, kCopy } role;
  lutra_datatype type;
  // From the first to the last, gaps included. A tensor with none is passed as NULL.
  size_t elements;

  [[nodiscard]] bool IsOutput() const { return role >= Role::kOutput; }
  [[nodiscard]] size_t Size() const { return (elements * lutra_datatype_bits(type) + 7) / 8; }
};

inline constexpr Tensor::Role kInput = Tensor::Role::kInput, kOutput = Tensor::Role::kOutput,
                              kOptionalInput = Tensor::Role::kOptionalInput,
                              kCopy = Tensor::Role::kCopy;

// The bytes of each tensor. An output starts as zeros.
using Data = std::vector<Bytes>;

// One call, with all its arguments. These methods are only for arguments that reshape accepts.
class Subject {
 public:
  virtual ~Subject() = default;

  virtual lutra_status Run(Mode mode, const Addresses& at, pthreadpool_t pool) const = 0;
  // In the order of the addresses.
  [[nodiscard]] virtual std::vector<Tensor> Tensors() const = 0;
  // Makes random inputs into ones that the operator is meant for.
  virtual void Prepare(Data&) const {}
  // Whether the run must refuse these inputs.
  [[nodiscard]] virtual bool MustFail(const Data&) const { return false; }
  // Asks the family's reference.
  [[nodiscard]] virtual bool IsRight(const Data& data) const = 0;
};

// The subject of a call that has a lifecycle, which the fuzzer needs.
class OperatorSubject : public Subject {
 public:
  [[nodiscard]] virtual std::unique_ptr<OperatorSubject> Clone() const = 0;
  virtual lutra_status Create(lutra_operator_t* op) const = 0;
  virtual lutra_status Reshape(lutra_operator_t op, size_t* size, pthreadpool_t pool) const = 0;
  virtual lutra_status Setup(lutra_operator_t op, void* workspace, const Addresses& at) const = 0;

  // Each replaces the arguments of that step, with valid ones or not.
  virtual void DrawCreate(Arguments& draw) = 0;
  virtual void DrawReshape(Arguments& draw) = 0;
  // What lutra_operator_output_shape must give.
  [[nodiscard]] virtual Shape ExpectedShape() const = 0;
};

// The base of a family's subject, Self. It takes the arguments and the steps from a call: see
// test/support/calls.h.
template <typename Self, typename Call>
struct SubjectOf : OperatorSubject, Call {
  static std::shared_ptr<Self> Of(const Call& call = Call()) {
    const auto self = std::make_shared<Self>();
    static_cast<Call&>(*self) = call;
    return self;
  }
  [[nodiscard]] std::unique_ptr<OperatorSubject> Clone() const final {
    return std::make_unique<Self>(static_cast<const Self&>(*this));
  }
  lutra_status Run(Mode run_mode, const Addresses& at, pthreadpool_t pool) const final {
    return Perform<Call>(*this, run_mode, at, pool);
  }
  lutra_status Create(lutra_operator_t* op) const final { return Call::Create(op); }
  lutra_status Reshape(lutra_operator_t op, size_t* size, pthreadpool_t pool) const final {
    return Call::Reshape(op, size, pool);
  }
  lutra_status Setup(lutra_operator_t op, void* workspace, const Addresses& at) const final {
    return Call::Setup(op, workspace, at);
  }
};

// The references are slow, so a long tensor is checked at about 200 places, this far apart.
inline size_t CheckingStep(size_t count) { return count / 200 + 1; }

// Makes that many packed elements, which are the same on every platform.
using Values = std::function<Bytes(lutra_datatype type, size_t count, uint64_t seed)>;
// Ties, subnormals, infinities and NaNs are among them.
Bytes AnyValues(lutra_datatype type, size_t count, uint64_t seed);
// The floats are uniform, for an operator in which one NaN would hide a whole row. Their mean is
// a quarter of the radius.
Values FloatsWithin(double radius);

struct Case {
  // It has "fp16" in it if a result is rounded to fp16, which tools/test needs to know.
  std::string name;
  std::shared_ptr<const Subject> subject;
  Values values = AnyValues;
  // How often a workload calls the allocator.
  struct {
    size_t lifecycle, eager;
  } allocations = {1, 0};
};

using Cases = std::vector<Case>;

// Joins the parts of a case's name.
inline std::string Name(const std::string& first, lutra_datatype type) {
  return first + "_" + lutra_datatype_name(type);
}

// A digest's case needs many vectors of any ISA, and not a whole number of them.
inline constexpr size_t kDigestElements = 1500;
// A workload must be large enough to be shared between threads.
inline constexpr size_t kRows = 400, kColumns = 100, kElements = kRows * kColumns;
inline constexpr lutra_quantization_params kCodes = {3, 0.07f, 0, 0};

struct FamilyTests {
  // One for each reshape call, which must refuse the operators of all the others.
  std::vector<std::shared_ptr<const OperatorSubject>> fuzzed;
  Cases (*digests)();
  Cases (*workloads)();
};

using Family = Registered<FamilyTests>;

// A case with its inputs made. Many threads may run it at once.
class PreparedCase : public Case {
 public:
  explicit PreparedCase(const Case& each);

  // Zeros for each output, and nothing for each input.
  [[nodiscard]] Data BlankOutputs() const;
  lutra_status Run(Mode mode, pthreadpool_t pool, Data* outputs) const;
  [[nodiscard]] bool IsRight(Data outputs) const;

 private:
  std::vector<Tensor> tensors_;
  Data inputs_;
};

// Every family's, in the order of their names.
const std::vector<PreparedCase>& Workloads();

}  // namespace lutra::test
