// The operators that bench/record_models.py saw, on the same tensors. XNNPACK has no take or topk,
// so the peers' totals have memcpy and std::partial_sort for those.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <numeric>
#include <stdexcept>

#include "bench/suites.h"
#include "bench/timing.h"

namespace lutra::bench {
namespace {

struct Tensor {
  lutra_datatype type;
  lutra_quantization_params quantization = {};
  Shape shape;
  std::shared_ptr<char> data;

  [[nodiscard]] size_t Size() const { return test::Count(shape) * test::SizeOf(type); }
  // As a runtime's arena would be: on a cache line, and padded for XNNPACK.
  void Allocate() {
    data.reset(static_cast<char*>(std::aligned_alloc(64, Size() / 64 * 64 + 128)), std::free);
  }
  [[nodiscard]] double At(size_t i) const {
    return test::ValueOf(type, test::LoadBits(type, data.get(), i));
  }
};

Tensor ReadTensor(std::istream& trace, const std::string& path) {
  Tensor tensor;
  int type = 0;
  size_t rank = 0;
  trace >> type >> tensor.quantization.scale >> tensor.quantization.zero_point >> rank;
  tensor.type = static_cast<lutra_datatype>(type);
  tensor.shape.resize(rank);
  for (size_t& extent : tensor.shape) trace >> extent;
  tensor.Allocate();
  if (!std::ifstream(path, std::ios::binary)
           .read(tensor.data.get(), static_cast<std::streamsize>(tensor.Size())))
    throw std::runtime_error("cannot read " + path);
  return tensor;
}

template <typename Enum>
Enum Named(const std::string& name, const char* (*name_of)(Enum)) {
  for (int value = 0; name_of(static_cast<Enum>(value)) != std::string("unknown"); value++) {
    if (name == name_of(static_cast<Enum>(value))) return static_cast<Enum>(value);
  }
  throw std::runtime_error("there is no operator " + name);
}

Job Take(bool is_lutra, const Tensor& table, const Tensor& indices, const Tensor& y) {
  if (is_lutra) {
    return [&](pthreadpool_t pool) {
      Check(lutra_run_take_nd(table.type, indices.type, lutra_take_mode_checked, 0, 2,
                              table.shape.data(), 1, indices.shape.data(), 0, 0, table.data.get(),
                              indices.data.get(), y.data.get(), pool));
    };
  }
  return [&](pthreadpool_t) {
    const size_t size = table.shape[1] * sizeof(float);
    const auto* rows = reinterpret_cast<const uint32_t*>(indices.data.get());
    for (size_t i = 0; i < indices.shape[0]; i++)
      std::memcpy(y.data.get() + i * size, table.data.get() + rows[i] * size, size);
  };
}

Job Topk(bool is_lutra, const Tensor& x, const Tensor& y) {
  if (is_lutra) {
    return [&](pthreadpool_t pool) {
      Check(lutra_run_topk_nd(x.type, y.type, lutra_order_descending, 0, 1, x.shape.data(), 0,
                              y.shape[0], x.data.get(), nullptr, y.data.get(), pool));
    };
  }
  std::vector<int32_t> all(x.shape[0]);
  std::iota(all.begin(), all.end(), 0);
  return [&, all](pthreadpool_t) {
    const auto* values = reinterpret_cast<const float*>(x.data.get());
    auto* best = reinterpret_cast<int32_t*>(y.data.get());
    std::partial_sort_copy(all.begin(), all.end(), best, best + y.shape[0],
                           [=](int32_t a, int32_t b) {
                             return values[a] > values[b] || (values[a] == values[b] && a < b);
                           });
  };
}

Job Prepare(const Library& library, bool is_lutra, const std::string& name,
            const std::vector<Tensor>& t, const Tensor& y) {
  if (name == "take") return Take(is_lutra, t[0], t[1], y);
  if (name == "topk") return Topk(is_lutra, t[0], y);
  const Tensors data = {t[0].data.get(), t[1].data.get(), y.data.get()};
  if (t.size() == 3) {
    const Binary binary = {Named(name, lutra_binary_operator_name), y.type, t[0].quantization,
                           t[1].quantization, y.quantization};
    return library.Prepare(binary, t[0].shape, t[1].shape, data, nullptr);
  }
  // The clamps are all ReLU.
  const Unary unary = {Named(name, lutra_unary_operator_name),
                       t[0].type,
                       y.type,
                       {{0, 1e6f}},
                       t[0].quantization,
                       y.quantization};
  const size_t n = test::Count(y.shape);
  return library.Prepare(unary, {1, n, n}, data, nullptr);
}

// Within one code, or for floats one part in 100,000 of the value plus one.
void CheckAgrees(const std::string& who, const Tensor& actual, const Tensor& expected) {
  for (size_t i = 0; i < test::Count(expected.shape); i++) {
    const double allowed = test::IsFloat(expected.type) ? 1e-5 * (std::abs(expected.At(i)) + 1)
                                                        : test::IsCode(expected.type);
    if (!(std::abs(actual.At(i) - expected.At(i)) <= allowed))
      throw std::runtime_error(who + " gives " + std::to_string(actual.At(i)) + " for " +
                               std::to_string(expected.At(i)));
  }
}

struct Totals {
  size_t count = 0;
  double lutra = 0, best_peer = 0;
};

void Replay(const Options& options, const std::filesystem::path& folder) {
  std::map<std::string, Totals> totals;
  std::ifstream trace(folder / "trace");
  std::string name;
  for (size_t line = 0, count = 0; trace >> name >> count; line++) {
    std::vector<Tensor> tensors;
    for (size_t i = 0; i < count; i++)
      tensors.push_back(
          ReadTensor(trace, folder / (std::to_string(line) + "." + std::to_string(i))));
    Tensor y = tensors.back();
    y.Allocate();
    std::vector<Contender> contenders;
    for (const auto& library : options.libraries) {
      const Job job = Prepare(*library, contenders.empty(), name, tensors, y);
      contenders.emplace_back();
      if (!job) continue;
      contenders.back().run = [=] { job(nullptr); };
      std::memset(y.data.get(), 0x7F, y.Size());
      job(nullptr);
      CheckAgrees(library->Name() + ", in line " + std::to_string(line + 1) + ",", y,
                  tensors.back());
    }
    const std::vector<double> times = Race(contenders);
    const double best_peer =
        times.size() == 1 ? INFINITY : *std::min_element(times.begin() + 1, times.end());
    for (const std::string& row : {name + " " + lutra_datatype_name(y.type), std::string("~all")}) {
      totals[row].count++;
      totals[row].lutra += times[0] / 1000;
      totals[row].best_peer += best_peer / 1000;
    }
  }
  std::printf("\n== %s: every output agrees with the model's ==\n%-32s%9s%11s%11s%9s\n",
              folder.filename().c_str(), "microseconds", "count", "Lutra", "best peer", "ratio");
  for (const auto& [row, total] : totals) {
    std::printf("%-32s%9zu%11.1f%11.1f%8.2fx\n", row.c_str() + (row[0] == '~'), total.count,
                total.lutra, total.best_peer, total.best_peer / total.lutra);
  }
}

}  // namespace

void ReplaySuite(const Options& options) {
  for (const auto& entry : std::filesystem::directory_iterator(options.traces))
    Replay(options, entry.path());
}

}  // namespace lutra::bench
