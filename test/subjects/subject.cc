#include "test/subjects/subject.h"

#include <tuple>

#include "test/support/int64_reference.h"
#include "test/support/row_reference.h"

namespace lutra::test {

Bytes AnyValues(lutra_datatype type, size_t count, uint64_t seed) {
  // Most cases ask for the same few, and an emulator is slow to make them.
  static std::map<std::tuple<lutra_datatype, size_t, uint64_t>, Bytes> made;
  Bytes& bytes = made[{type, count, seed}];
  if (!bytes.empty()) return bytes;
  return bytes = lutra_datatype_size(type) == 8 ? PackWide(type, RandomWides(kInt64, count, seed))
                                                : Pack(type, Random(seed).Elements(type, count));
}

Values FloatsWithin(double radius) {
  return [=](lutra_datatype type, size_t count, uint64_t seed) {
    if (!IsFloat(type)) return AnyValues(type, count, seed);
    return Pack(type, Uniform(type, count, radius / 4, radius, seed));
  };
}

PreparedCase::PreparedCase(const Case& each) : Case(each), tensors_(subject->Tensors()) {
  // A long input repeats. The period is a prime, so that its rows still differ.
  constexpr size_t kPeriod = 20011;
  for (const Tensor& tensor : tensors_) {
    Bytes& input = inputs_.emplace_back();
    if (tensor.IsOutput() || tensor.elements == 0) continue;
    const Bytes period = values(tensor.type, std::min(tensor.elements, kPeriod), inputs_.size());
    while (input.size() < tensor.Size()) input.insert(input.end(), period.begin(), period.end());
    input.resize(tensor.Size());
  }
  subject->Prepare(inputs_);
}

Data PreparedCase::BlankOutputs() const {
  Data outputs;
  for (const Tensor& tensor : tensors_) outputs.emplace_back(tensor.IsOutput() ? tensor.Size() : 0);
  return outputs;
}

lutra_status PreparedCase::Run(Mode mode, pthreadpool_t pool, Data* outputs) const {
  *outputs = BlankOutputs();
  Addresses at;
  for (size_t i = 0; i < tensors_.size(); i++)
    at.emplace_back(DataOrNull(tensors_[i].IsOutput() ? (*outputs)[i] : inputs_[i]));
  return subject->Run(mode, at, pool);
}

bool PreparedCase::IsRight(Data outputs) const {
  for (size_t i = 0; i < tensors_.size(); i++) {
    if (!tensors_[i].IsOutput()) outputs[i] = inputs_[i];
  }
  return subject->IsRight(outputs);
}

const std::vector<PreparedCase>& Workloads() {
  static const std::vector<PreparedCase> workloads = [] {
    std::vector<PreparedCase> all;
    for (const auto& [name, family] : Family::All()) {
      for (const Case& each : family.workloads()) all.emplace_back(each);
    }
    return all;
  }();
  return workloads;
}

}  // namespace lutra::test
