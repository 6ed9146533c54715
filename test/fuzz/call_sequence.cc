#include "test/fuzz/call_sequence.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "test/subjects/subject.h"
#include "test/support/fake_pool.h"
#include "test/support/reduction_reference.h"

namespace lutra::test {
namespace {

constexpr size_t kMostTensors = 64;

// Each buffer is an allocation of exactly its size, so that ASan sees any access beyond it.
Addresses AddressesOf(const Data& data) {
  Addresses at;
  for (const Bytes& tensor : data) at.emplace_back(DataOrNull(tensor));
  return at;
}

// One operator, and what the model knows of it.
struct Slot {
  Operator op;
  std::string family;
  const OperatorSubject* kind = nullptr;
  // With the arguments of the last reshape that succeeded.
  std::unique_ptr<OperatorSubject> subject;
  // These are there after reshape, and after setup.
  std::optional<Shape> shape;
  std::optional<Data> data;
  size_t workspace_size = 0;
  Bytes workspace;

  void Require(bool holds, const char* fault) const {
    if (holds) return;
    (void)std::fprintf(stderr, "%s: %s; the last error is: %s\n", family.c_str(), fault,
                       lutra_last_error());
    std::abort();
  }
};

class Sequence {
 public:
  Sequence(const uint8_t* bytes, size_t size) : draw_(bytes, size) {}

  size_t Run() {
    for (int calls = 0; calls < 24 && !draw_.AreUsedUp(); calls++) {
      Slot& slot = slots_[draw_.Rarely() ? 1 : 0];
      // The call that is due, or any.
      const size_t due = !slot.op      ? 0
                         : !slot.shape ? 1
                         : !slot.data  ? 2
                                       : 3,
                   drawn = draw_.Below(10);
      const size_t call = !slot.op || drawn > 4 ? due : drawn;
      if (call == 0) Create(slot);
      if (call == 1) Reshape(slot);
      if (call == 2) Setup(slot);
      if (call == 3) RunOperator(slot);
      if (call == 4) RunEagerly(slot);
    }
    return checked_runs_;
  }

 private:
  pthreadpool_t Pool() { return draw_.Bool() ? FakePool(1 + draw_.Below(20)) : nullptr; }

  void Create(Slot& slot) {
    std::vector<std::pair<std::string, const OperatorSubject*>> kinds;
    for (const auto& [name, family] : Family::All()) {
      for (const auto& kind : family.fuzzed) kinds.emplace_back(name, kind.get());
    }
    Slot next;
    std::tie(next.family, next.kind) = draw_.OneOf(kinds);
    next.subject = next.kind->Clone();
    next.subject->DrawCreate(draw_);
    const bool succeeded = test::Create(*next.subject, &next.op) == lutra_status_success;
    next.Require(succeeded == (next.op != nullptr), "create's status and operator disagree");
    if (!succeeded) return;
    next.Require(std::strlen(lutra_operator_kernel_name(next.op.get())) > 4,
                 "the kernel has no name");
    slot = std::move(next);
  }

  void Reshape(Slot& slot) {
    std::unique_ptr<OperatorSubject> subject = slot.subject->Clone();
    subject->DrawReshape(draw_);
    size_t size = 0, rank, extents[LUTRA_MAX_DIMS];
    const Slot& other = slots_[&slot == slots_ ? 1 : 0];
    if (other.kind != slot.kind) {
      slot.Require(
          subject->Reshape(other.op.get(), &size, nullptr) == lutra_status_invalid_parameter,
          "reshape took an operator of another family");
    }
    if (subject->Reshape(slot.op.get(), &size, Pool()) != lutra_status_success) return;
    slot.Require(lutra_operator_output_shape(slot.op.get(), &rank, extents) == lutra_status_success,
                 "there is no shape");
    slot.subject = std::move(subject);
    slot.shape = Shape(extents, extents + rank);
    slot.workspace_size = size;
    slot.data.reset();
  }

  [[nodiscard]] bool IsSmallEnough(const Slot& slot) const {
    double elements = 1;
    for (const size_t extent : *slot.shape) elements *= std::max(static_cast<double>(extent), 1.0);
    if (elements > static_cast<double>(most_elements_)) return false;
    const std::vector<Tensor> tensors = slot.subject->Tensors();
    return std::all_of(tensors.begin(), tensors.end(),
                       [&](const Tensor& each) { return each.elements <= most_elements_; });
  }

  // In the patterns that sorting is tested with, the same without NaN and +inf, which would spoil
  // nearly every row, or in the mixes that the reductions are tested with.
  enum class Style { kPatterns, kFinitePatterns, kMixes };

  Bytes Fill(const Tensor& tensor, Style style) {
    const size_t size = tensor.Size(), seed = draw_.Read(2);
    if (size == 0) return {};
    if (style == Style::kMixes) {
      const Bytes mix = reductions::RandomTensor(tensor.type, tensor.elements,
                                                 draw_.OneOf(reductions::kMixes), seed);
      return {mix.data(), mix.data() + size};
    }
    // The bytes of int32 elements stand for a datatype that MakeRow does not know.
    const bool is_known =
        std::count(std::begin(kElementTypes), std::end(kElementTypes), tensor.type) != 0;
    const lutra_datatype type = is_known ? tensor.type : kInt32;
    std::vector<Bits> row =
        MakeRow(draw_.OneOf(kPatterns), type, (size - 1) / SizeOf(type) + 1, seed);
    for (Bits& element : row) {
      if (style == Style::kFinitePatterns && !(ValueOf(type, element) < INFINITY))
        element = BitsOf(type, element % 16);
    }
    const Bytes packed = Pack(type, row);
    return {packed.data(), packed.data() + size};
  }

  Data Allocate(const Slot& slot) {
    slot.Require(*slot.shape == slot.subject->ExpectedShape(), "the output's shape is wrong");
    const auto style = static_cast<Style>(draw_.Below(3));
    Data data;
    for (const Tensor& tensor : slot.subject->Tensors())
      data.push_back(tensor.IsOutput() ? Bytes(tensor.Size()) : Fill(tensor, style));
    slot.subject->Prepare(data);
    return data;
  }

  // A missing or misaligned input, or one that starts in an output.
  void RefuseBadAddress(const Slot& slot, Data& data, Bytes& workspace) {
    const std::vector<Tensor> tensors = slot.subject->Tensors();
    std::vector<size_t> inputs, outputs;
    for (size_t i = 0; i < data.size(); i++) {
      if (!data[i].empty()) (tensors[i].IsOutput() ? outputs : inputs).push_back(i);
    }
    if (inputs.empty() || outputs.empty() || Count(*slot.shape) == 0) return;
    const size_t input = draw_.OneOf(inputs), size = lutra_datatype_size(tensors[input].type);
    Bytes& output = data[draw_.OneOf(outputs)];
    Addresses bad, at = AddressesOf(data);
    if (tensors[input].role == kInput) bad.emplace_back(nullptr);
    if (size != 1) bad.emplace_back(&data[input][1]);
    if (output.size() > size) bad.emplace_back(&output[(output.size() - 1) / size * size]);
    if (bad.empty()) return;
    at[input] = draw_.OneOf(bad);
    slot.Require(
        slot.subject->Setup(slot.op.get(), workspace.data(), at) == lutra_status_invalid_parameter,
        "setup took a bad address");
  }

  void Setup(Slot& slot) {
    if (!slot.shape) {
      slot.Require(slot.subject->Setup(slot.op.get(), nullptr, Addresses(kMostTensors)) ==
                       lutra_status_invalid_state,
                   "setup came before reshape");
    } else if (IsSmallEnough(slot)) {
      Data data = Allocate(slot);
      Bytes workspace(slot.workspace_size);
      if (draw_.Rarely()) return RefuseBadAddress(slot, data, workspace);
      slot.Require(slot.subject->Setup(slot.op.get(), workspace.data(), AddressesOf(data)) ==
                       lutra_status_success,
                   "setup failed");
      slot.data = std::move(data);
      slot.workspace = std::move(workspace);
    }
  }

  void CheckRun(const Slot& slot, const Data& data, const std::function<lutra_status()>& run) {
    const Data before = data;  // NOLINT(performance-unnecessary-copy-initialization)
    const bool must_fail = slot.subject->MustFail(data);
    slot.Require(run() == (must_fail ? lutra_status_invalid_parameter : lutra_status_success),
                 "the run's status is wrong");
    const std::vector<Tensor> tensors = slot.subject->Tensors();
    for (size_t i = 0; i < data.size(); i++)
      slot.Require(data[i] == before[i] || (tensors[i].IsOutput() && !must_fail),
                   "the run changed an input, or failed and changed an output");
    slot.Require(must_fail || slot.subject->IsRight(data), "the result is wrong");
    checked_runs_++;
  }

  void RunOperator(Slot& slot) {
    const auto run = [&] { return lutra_run_operator(slot.op.get(), Pool()); };
    if (!slot.data)
      return slot.Require(run() == lutra_status_invalid_state, "run came before setup");
    CheckRun(slot, *slot.data, run);
    if (draw_.Bool()) Reshape(slot);
  }

  void RunEagerly(const Slot& slot) {
    if (!slot.shape || !IsSmallEnough(slot)) return;
    Data data = Allocate(slot);
    CheckRun(slot, data,
             [&] { return slot.subject->Run(Mode::kEager, AddressesOf(data), Pool()); });
  }

  Arguments draw_;
  // The references take long over large tensors, so few sequences have them.
  size_t most_elements_ = draw_.Read(1) == 255 ? 70000 : 2000;
  Slot slots_[2];
  size_t checked_runs_ = 0;
};

}  // namespace

size_t CheckCallSequence(const uint8_t* bytes, size_t size) { return Sequence(bytes, size).Run(); }

}  // namespace lutra::test
