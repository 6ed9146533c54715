// Sequences of calls on a few operators, in any order and with any arguments. A model of the
// lifecycle says which must be refused, and every run is checked against the references.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "test/fuzz/subject.h"
#include "test/support/pretend_pool.h"

namespace lutra::test {
namespace {

// Of inputs or of outputs, in any subject.
constexpr size_t kMostTensors = 64;

void Require(bool holds, const char* what) {
  if (holds) return;
  (void)std::fprintf(stderr, "%s; the last error is: %s\n", what, lutra_last_error());
  std::abort();
}

// Each buffer is an allocation of exactly its size.
struct Data {
  std::vector<Bytes> inputs, outputs;
  Bytes workspace;

  Buffers Pointers() {
    Buffers buffers = {workspace.data(), {}, {}};
    for (Bytes& input : inputs) buffers.inputs.push_back(input.data());
    for (Bytes& output : outputs) buffers.outputs.push_back(output.data());
    return buffers;
  }
};

struct Slot {
  lutra_operator_t op = nullptr;
  std::string family;
  // With the arguments of the last reshape that succeeded.
  std::unique_ptr<Subject> subject;
  std::optional<Shape> shape;
  size_t workspace_size = 0;
  std::optional<Data> data;

  ~Slot() { lutra_delete_operator(op); }
};

bool Fits(const Slot& slot, double most_elements) {
  double elements = 1;
  for (const size_t extent : *slot.shape)
    elements *= static_cast<double>(std::max<size_t>(extent, 1));
  for (const auto& tensors : {slot.subject->Inputs(), slot.subject->Outputs(*slot.shape)}) {
    for (const Tensor& tensor : tensors)
      elements = std::max(elements, static_cast<double>(tensor.elements));
  }
  return elements <= most_elements;
}

class Machine {
 public:
  Machine(const uint8_t* bytes, size_t size) : arguments_(bytes, size) {}

  void Run() {
    for (int calls = 0; calls < 24 && arguments_.remaining_bytes() != 0; calls++) {
      Slot& slot = slots_[arguments_.Strays() ? 1 : 0];
      // The call that is due, or any.
      const int due = slot.op == nullptr ? 0 : !slot.shape ? 1 : !slot.data ? 2 : 3;
      const int drawn = arguments_.ConsumeIntegralInRange(0, 9);
      const int call = slot.op == nullptr || drawn > 4 ? due : drawn;
      if (call == 0) Create(slot);
      if (call == 1) Reshape(slot);
      if (call == 2) Setup(slot);
      if (call == 3) RunOperator(slot);
      if (call == 4) RunEagerly(slot);
    }
  }

 private:
  pthreadpool_t Pool() {
    return arguments_.ConsumeBool() ? PretendPool(arguments_.ConsumeIntegralInRange(1, 20))
                                    : nullptr;
  }

  void Create(Slot& slot) {
    const auto& families = FuzzedFamily::All();
    const int last = static_cast<int>(families.size()) - 1;
    const auto& [family, draw] =
        *std::next(families.begin(), arguments_.ConsumeIntegralInRange(0, last));
    std::unique_ptr<Subject> subject = draw(arguments_);
    lutra_operator_t op = nullptr;
    const lutra_status status = subject->Create(&op);
    Require((status == lutra_status_success) == (op != nullptr),
            "create's status and operator disagree");
    if (op == nullptr) return;
    Require(std::strlen(lutra_operator_kernel_name(op)) > 4, "the kernel has no name");
    lutra_delete_operator(slot.op);
    slot.op = op;
    slot.family = family;
    slot.subject = std::move(subject);
    slot.shape.reset();
    slot.data.reset();
  }

  void Reshape(Slot& slot) {
    std::unique_ptr<Subject> subject = slot.subject->Reshaped(arguments_);
    size_t size = 0, rank, extents[LUTRA_MAX_DIMS];
    const Slot& other = slots_[&slot == slots_ ? 1 : 0];
    if (other.op == nullptr || other.family != slot.family) {
      Require(subject->Reshape(other.op, &size, nullptr) == lutra_status_invalid_parameter,
              "reshape took an operator of another family");
    }
    if (subject->Reshape(slot.op, &size, Pool()) != lutra_status_success) return;
    Require(lutra_operator_output_shape(slot.op, &rank, extents) == lutra_status_success,
            "there is no shape");
    slot.subject = std::move(subject);
    slot.shape = Shape(extents, extents + rank);
    slot.workspace_size = size;
    slot.data.reset();
  }

  Bytes Fill(const Tensor& tensor) {
    // The bytes of int32 elements stand for a datatype that MakeRow does not know.
    const bool is_known =
        std::count(std::begin(kElementTypes), std::end(kElementTypes), tensor.type) != 0;
    const lutra_datatype type = is_known ? tensor.type : kInt32;
    const size_t size = tensor.Size();
    const Pattern pattern = arguments_.PickValueInArray(kPatterns);
    const Bytes row = Pack(type, MakeRow(pattern, type, (size + SizeOf(type) - 1) / SizeOf(type),
                                         arguments_.ConsumeIntegral<uint16_t>()));
    return {row.data(), row.data() + size};
  }

  Data Allocate(const Slot& slot) {
    Data data = {{}, {}, Bytes(slot.workspace_size)};
    for (const Tensor& tensor : slot.subject->Inputs()) data.inputs.push_back(Fill(tensor));
    slot.subject->Prepare(data.inputs);
    for (const Tensor& tensor : slot.subject->Outputs(*slot.shape))
      data.outputs.emplace_back(tensor.Size());
    return data;
  }

  // A missing or misaligned input, or one within the output.
  void RefuseBadAddress(const Slot& slot, Data& data) {
    if (data.inputs.empty()) return;
    Buffers buffers = data.Pointers();
    const size_t input = arguments_.ConsumeIntegralInRange<size_t>(0, data.inputs.size() - 1);
    if (data.inputs[input].empty() || data.outputs[0].empty()) return;
    const size_t size = lutra_datatype_size(slot.subject->Inputs()[input].type);
    uint8_t* last = &data.outputs[0].back() - (data.outputs[0].size() - 1) % size;
    uint8_t* const addresses[] = {nullptr, size == 1 ? nullptr : &data.inputs[input][1],
                                  last == data.outputs[0].data() ? nullptr : last};
    buffers.inputs[input] = arguments_.PickValueInArray(addresses);
    Require(slot.subject->Setup(slot.op, buffers) == lutra_status_invalid_parameter,
            "setup took a bad address");
  }

  void Setup(Slot& slot) {
    if (!slot.shape) {
      const Buffers none = {nullptr, std::vector<void*>(kMostTensors),
                            std::vector<void*>(kMostTensors)};
      Require(slot.subject->Setup(slot.op, none) == lutra_status_invalid_state,
              "setup came before reshape");
    } else if (Fits(slot, most_elements_)) {
      Data data = Allocate(slot);
      if (arguments_.Strays()) return RefuseBadAddress(slot, data);
      Require(slot.subject->Setup(slot.op, data.Pointers()) == lutra_status_success,
              "setup failed");
      slot.data = std::move(data);
    }
  }

  void RunOperator(Slot& slot) {
    if (!slot.data) {
      Require(lutra_run_operator(slot.op, Pool()) == lutra_status_invalid_state,
              "run came before setup");
      return;
    }
    const std::vector<Bytes> inputs = slot.data->inputs;
    const lutra_status status = lutra_run_operator(slot.op, Pool());
    Require(inputs == slot.data->inputs, "run changed an input");
    Require(slot.subject->IsRight(*slot.shape, status, inputs, slot.data->outputs), "run is wrong");
    if (arguments_.ConsumeBool()) Reshape(slot);
  }

  void RunEagerly(const Slot& slot) {
    if (!slot.shape || !Fits(slot, most_elements_)) return;
    Data data = Allocate(slot);
    const lutra_status status = slot.subject->RunEagerly(data.Pointers(), Pool());
    Require(slot.subject->IsRight(*slot.shape, status, data.inputs, data.outputs),
            "the eager call is wrong");
  }

  Arguments arguments_;
  // The references take long over large tensors, so few sequences have them.
  double most_elements_ = arguments_.ConsumeIntegral<uint8_t>() == 255 ? 70000 : 2000;
  Slot slots_[2];
};

}  // namespace
}  // namespace lutra::test

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* bytes, size_t size) {
  lutra::test::Machine(bytes, size).Run();
  return 0;
}
