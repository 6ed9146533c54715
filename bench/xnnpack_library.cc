#include <dlfcn.h>

#include <fstream>
#include <map>
#include <sstream>
#include <stdexcept>

#include "bench/xnnpack_kernels.h"

namespace lutra::bench {
namespace {

std::string ReadWithoutComments(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::string text;
  for (std::string line; std::getline(file, line);) text += line.substr(0, line.find("//")) + " ";
  return text;
}

std::string Between(const std::string& text, const std::string& opening, char closing) {
  const size_t start = text.find(opening);
  if (start == std::string::npos)
    throw std::runtime_error("XNNPACK's header has no \"" + opening + "\"");
  return text.substr(start + opening.size(), text.find(closing, start) - start - opening.size());
}

void ReadEnum(const std::string& header, const std::string& name,
              std::map<std::string, int>& values) {
  std::istringstream body(Between(header, "enum " + name + " {", '}'));
  int value = 0;
  for (std::string entry; std::getline(body, entry, ','); value++) {
    std::string enumerator, equals;
    std::istringstream words(entry);
    if (words >> enumerator >> equals) words >> value;
    values[enumerator] = value;
  }
}

// XNNPACK's quantization parameters are the first two fields of Lutra's, and the unions match.
class Xnnpack : public Library {
 public:
  Xnnpack(const std::string& library_path, const std::string& header_path)
      // Deep binding keeps it on its own pthreadpool and cpuinfo.
      : path_(library_path),
        handle_(dlopen(library_path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND)) {
    if (handle_ == nullptr) throw std::runtime_error(dlerror());
    const std::string header = ReadWithoutComments(header_path);
    for (const char* name : {"xnn_datatype", "xnn_unary_operator", "xnn_binary_operator"})
      ReadEnum(header, name, values_);
    create_takes_lut_ =
        Between(header, "xnn_create_unary_elementwise_nc(", ')').find("lut") != std::string::npos;
    if (Call("xnn_initialize", kNull) != 0) throw std::runtime_error("xnn_initialize failed");
  }

  [[nodiscard]] std::string Name() const override { return "XNNPACK in " + path_; }
  [[nodiscard]] pthreadpool_t CreatePool(size_t threads) const override {
    return Call<pthreadpool_t>("pthreadpool_create", threads);
  }
  void DestroyPool(pthreadpool_t pool) const override { Call<void>("pthreadpool_destroy", pool); }

  [[nodiscard]] bool Vectorizes(const Unary& unary) const override {
    return HasVectorKernel(XnnpackBuildAt(path_), unary);
  }
  [[nodiscard]] bool Vectorizes(const Binary& binary) const override {
    return HasVectorKernel(XnnpackBuildAt(path_), binary);
  }

  [[nodiscard]] Job Prepare(const Unary& unary, Rows rows, Tensors tensors,
                            pthreadpool_t pool) const override {
    void* op = Creator(unary)();
    if (op == nullptr) return {};
    return Runs(op, Call("xnn_reshape_unary_elementwise_nc", op, rows.batch_size, rows.channels,
                         rows.stride, rows.stride, pool) == 0 &&
                        Call("xnn_setup_unary_elementwise_nc", op, tensors.a, tensors.y) == 0);
  }

  [[nodiscard]] Job Prepare(const Binary& binary, const Shape& a, const Shape& b, Tensors tensors,
                            pthreadpool_t pool) const override {
    const int type = Lookup(std::string("xnn_binary_") + lutra_binary_operator_name(binary.type));
    const bool has_codes = test::IsCode(binary.datatype);
    void* op = nullptr;
    if (type < 0 || binary.flags != 0 ||
        Call("xnn_create_binary_elementwise_nd", type, ValueOf(binary.datatype),
             has_codes ? &binary.a : nullptr, has_codes ? &binary.b : nullptr,
             has_codes ? &binary.output : nullptr, 0, &op) != 0) {
      return {};
    }
    return Runs(
        op, Call("xnn_reshape_binary_elementwise_nd", op, a.size(), a.data(), b.size(), b.data(),
                 pool) == 0 &&
                Call("xnn_setup_binary_elementwise_nd", op, tensors.a, tensors.b, tensors.y) == 0);
  }

  [[nodiscard]] Job Create(const Unary& unary) const override {
    if (!Prepare(unary, {1, 0, 0}, {}, nullptr)) return {};
    return [create = Creator(unary), destroy = Find<int, void*>("xnn_delete_operator")](
               pthreadpool_t) { Check(destroy(create())); };
  }

  [[nodiscard]] Job Eager(const Unary& unary, Rows rows, Tensors tensors) const override {
    if (!Prepare(unary, rows, tensors, nullptr)) return {};
    const auto run =
        Find<int, int, int, int, const void*, const void*, const void*, uint32_t, size_t, size_t,
             size_t, size_t, pthreadpool_t, const void*, void*>("xnn_run_unary_elementwise_nc");
    const int type = ValueOf(unary.type), input = ValueOf(unary.input),
              output = ValueOf(unary.output);
    return [=](pthreadpool_t pool) {
      Check(run(type, input, output, &unary.params, &unary.input_quantization,
                &unary.output_quantization, 0, rows.batch_size, rows.channels, rows.stride,
                rows.stride, pool, tensors.a, tensors.y));
    };
  }

 private:
  static constexpr const void* kNull = nullptr;

  static void Check(int status) {
    if (status != 0)
      throw std::runtime_error("XNNPACK failed with status " + std::to_string(status));
  }

  template <typename Result, typename... Arguments>
  auto Find(const char* name) const -> Result (*)(Arguments...) {
    void* symbol = dlsym(handle_, name);
    if (symbol == nullptr) throw std::runtime_error(path_ + " does not export " + name);
    return reinterpret_cast<Result (*)(Arguments...)>(symbol);
  }

  template <typename Result = int, typename... Arguments>
  Result Call(const char* name, Arguments... arguments) const {
    return Find<Result, Arguments...>(name)(arguments...);
  }

  // A function that creates the operator, or gives null if XNNPACK lacks it.
  [[nodiscard]] std::function<void*()> Creator(const Unary& unary) const {
    using Pointer = const void*;
    const char* name = "xnn_create_unary_elementwise_nc";
    const auto plain = Find<int, int, int, int, Pointer, Pointer, Pointer, uint32_t, void**>(name);
    const auto with_lut =
        Find<int, int, int, int, Pointer, Pointer, Pointer, Pointer, uint32_t, void**>(name);
    const int type = ValueOf(unary.type), input = ValueOf(unary.input),
              output = ValueOf(unary.output);
    return [=]() -> void* {
      void* op = nullptr;
      const auto *from = &unary.input_quantization, *to = &unary.output_quantization;
      const bool fails =
          type < 0 || (create_takes_lut_
                           ? with_lut(type, input, output, &unary.params, nullptr, from, to, 0, &op)
                           : plain(type, input, output, &unary.params, from, to, 0, &op)) != 0;
      return fails ? nullptr : op;
    };
  }

  Job Runs(void* op, bool is_set_up) const {
    const std::shared_ptr<void> owner(op, Find<int, void*>("xnn_delete_operator"));
    if (!is_set_up) return {};
    const auto run = Find<int, void*, pthreadpool_t>("xnn_run_operator");
    return [=](pthreadpool_t pool) { Check(run(owner.get(), pool)); };
  }

  [[nodiscard]] int Lookup(const std::string& enumerator) const {
    const auto found = values_.find(enumerator);
    return found == values_.end() ? -1 : found->second;
  }

  [[nodiscard]] int ValueOf(lutra_datatype type) const {
    return Lookup(std::string("xnn_datatype_") + lutra_datatype_name(type));
  }
  [[nodiscard]] int ValueOf(lutra_unary_operator type) const {
    return Lookup(std::string("xnn_unary_") + lutra_unary_operator_name(type));
  }

  std::string path_;
  void* handle_;
  std::map<std::string, int> values_;
  bool create_takes_lut_;
};

}  // namespace

std::unique_ptr<Library> LoadXnnpack(const std::string& library_path,
                                     const std::string& header_path) {
  return std::make_unique<Xnnpack>(library_path, header_path);
}

}  // namespace lutra::bench
