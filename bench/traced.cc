// Runs operators between calls of a marker, so that tools/model_arm and tools/count_packets can
// find their instructions in an emulator's log. Each runs on some rows and on three times as many,
// and the difference is what the extra rows cost. Prints the marker's address, and then for each
// operator the elements of those rows and its name.
#include <lutra.h>

#include <cstdio>
#include <cstdlib>
#include <functional>
#include <string>

namespace {

constexpr size_t kChannels = 256, kFewRows = 8, kManyRows = 3 * kFewRows;
constexpr lutra_datatype kFp32 = lutra_datatype_fp32, kFp16 = lutra_datatype_fp16,
                         kQint8 = lutra_datatype_qint8;
const lutra_quantization_params kCodes[] = {
    {3, 0.031f, 0, 0}, {-5, 0.047f, 0, 0}, {1, 0.11f, 0, 0}};

struct alignas(128) Buffer {
  float values[kManyRows * kChannels];
};
Buffer floats, halves, codes, output;
alignas(128) char workspace[1 << 19];

__attribute__((noinline)) void Mark() { __asm__ volatile("" ::: "memory"); }

void Check(lutra_status status) {
  if (status == lutra_status_success) return;
  std::fprintf(stderr, "%s\n", lutra_last_error());
  std::abort();
}

const void* Input(lutra_datatype datatype) {
  return datatype == kFp32 ? &floats : datatype == kFp16 ? &halves : &codes;
}

const lutra_quantization_params* Quantization(lutra_datatype datatype, size_t operand) {
  return datatype == kQint8 ? &kCodes[operand] : nullptr;
}

// `prepare` reshapes it for that many rows, gives the size of its workspace, and sets it up.
void Trace(const std::string& name, lutra_operator_t op,
           const std::function<void(size_t rows, size_t* size)>& prepare, size_t depth = 1) {
  std::printf("%zu %s\n", (kManyRows - kFewRows) * kChannels * depth, name.c_str());
  for (const size_t rows : {kFewRows, kManyRows}) {
    size_t size = 0;
    prepare(rows, &size);
    if (size > sizeof workspace) std::abort();
    Mark();
    Check(lutra_run_operator(op, nullptr));
    Mark();
  }
  Check(lutra_delete_operator(op));
}

void Unary(const std::string& name, lutra_unary_operator type, lutra_datatype from,
           lutra_datatype to) {
  lutra_operator_t op;
  lutra_unary_params params = {};
  params.elu.alpha = 1;
  Check(lutra_create_unary_elementwise_nc(type, from, to, &params, Quantization(from, 0),
                                          Quantization(to, 2), 0, &op));
  Trace(name, op, [&](size_t rows, size_t*) {
    Check(lutra_reshape_unary_elementwise_nc(op, rows, kChannels, kChannels, kChannels, nullptr));
    Check(lutra_setup_unary_elementwise_nc(op, Input(from), &output));
  });
}

void Binary(const std::string& name, lutra_binary_operator type, lutra_datatype datatype) {
  lutra_operator_t op;
  Check(lutra_create_binary_elementwise_nd(type, datatype, Quantization(datatype, 0),
                                           Quantization(datatype, 1), Quantization(datatype, 2), 0,
                                           &op));
  Trace(name, op, [&](size_t rows, size_t*) {
    const size_t shape[] = {rows, kChannels};
    Check(lutra_reshape_binary_elementwise_nd(op, 2, shape, 2, shape, nullptr));
    Check(lutra_setup_binary_elementwise_nd(op, Input(datatype), Input(datatype), &output));
  });
}

void Sum(const std::string& name, lutra_datatype datatype) {
  lutra_operator_t op;
  Check(lutra_create_reduce_nd(lutra_reduce_sum, datatype, datatype, Quantization(datatype, 0),
                               Quantization(datatype, 2), 0, &op));
  Trace(name, op, [&](size_t rows, size_t* size) {
    const size_t shape[] = {rows * kChannels};
    const int32_t axis = 0;
    Check(lutra_reshape_reduce_nd(op, 1, shape, 1, &axis, size, nullptr));
    Check(lutra_setup_reduce_nd(op, workspace, Input(datatype), &output));
  });
}

void Softmax() {
  lutra_operator_t op;
  Check(lutra_create_softmax_nd(kFp32, kFp32, lutra_datatype_invalid, 1, nullptr, nullptr, 0, &op));
  Trace("fp32 softmax", op, [&](size_t rows, size_t* size) {
    Check(lutra_reshape_softmax_nc(op, rows, kChannels, kChannels, kChannels, size, nullptr));
    Check(lutra_setup_softmax_nd(op, workspace, &floats, nullptr, &output));
  });
}

void Norm(const std::string& name, lutra_norm type) {
  lutra_operator_t op;
  Check(lutra_create_normalize_nc(type, kFp32, 1e-5f, 0, &op));
  Trace(name, op, [&](size_t rows, size_t* size) {
    Check(lutra_reshape_normalize_nc(op, rows, kChannels, kChannels, kChannels, size, nullptr));
    Check(lutra_setup_normalize_nc(op, workspace, &floats, nullptr, &floats, nullptr, nullptr,
                                   &output));
  });
}

void Rope() {
  lutra_operator_t op;
  Check(lutra_create_rope_nthc(kFp32, 0, &op));
  Trace("fp32 RoPE", op, [&](size_t rows, size_t*) {
    Check(lutra_reshape_rope_nthc(op, 1, rows, 1, kChannels, kChannels, nullptr));
    Check(lutra_setup_rope_nthc(op, &floats, floats.values, floats.values, &output));
  });
}

void QuantizeRows() {
  static lutra_row_quantization chosen[kManyRows];
  lutra_operator_t op;
  Check(lutra_create_quantize_rows_nc(kFp32, kQint8, lutra_scheme_asymmetric, 0, 0, 0, &op));
  Trace("dynamic quantization", op, [&](size_t rows, size_t*) {
    Check(lutra_reshape_quantize_rows_nc(op, rows, kChannels, kChannels, kChannels, nullptr));
    Check(lutra_setup_quantize_rows_nc(op, &floats, &output, chosen, nullptr));
  });
}

// An element is one product here.
void Layer(const std::string& name, lutra_datatype datatype) {
  const size_t columns = 64, size = columns * kChannels * (datatype == kFp32 ? 4 : 1);
  static Buffer zeros[3];
  const float scale = 0.001f;
  const lutra_weight_scales scales = {kFp32, 0, 1, &scale, nullptr};
  lutra_weights_t weights;
  Check(lutra_pack_weights(datatype, columns, kChannels,
                           datatype == kFp32 ? static_cast<const void*>(zeros) : &floats, size,
                           datatype == kFp32 ? nullptr : &scales, 0, nullptr, &weights));
  lutra_layer layer = {};
  layer.input_datatype = layer.output_datatype = datatype;
  layer.input_quantization = Quantization(datatype, 0);
  layer.output_quantization = Quantization(datatype, 2);
  lutra_operator_t op;
  Check(lutra_create_fully_connected_nc(weights, &layer, 0, &op));
  Check(lutra_delete_weights(weights));
  const auto prepare = [&](size_t rows, size_t* needed) {
    Check(lutra_reshape_fully_connected_nc(op, rows, kChannels, columns, needed, nullptr));
    Check(lutra_setup_fully_connected_nc(op, workspace, Input(datatype), nullptr, &output));
  };
  Trace(name, op, prepare, columns);
}

}  // namespace

int main() {
  const size_t count = kManyRows * kChannels;
  for (size_t i = 0; i < count; i++) floats.values[i] = static_cast<float>(i * 37 % 401 + 1) / 97;
  for (const lutra_datatype datatype : {kFp16, kQint8}) {
    Check(lutra_run_unary_elementwise_nc(lutra_unary_convert, kFp32, datatype, nullptr, nullptr,
                                         Quantization(datatype, 0), 0, 1, count, count, count,
                                         nullptr, &floats, datatype == kFp16 ? &halves : &codes));
  }
  std::printf("%016zx\n", reinterpret_cast<size_t>(&Mark));
  const std::pair<std::string, lutra_unary_operator> functions[] = {
      {"gelu", lutra_unary_gelu},
      {"approxgelu", lutra_unary_approxgelu},
      {"sigmoid", lutra_unary_sigmoid},
      {"tanh", lutra_unary_tanh},
      {"exp", lutra_unary_exp},
      {"log", lutra_unary_log},
      {"elu", lutra_unary_elu},
      {"sine", lutra_unary_sine},
      {"hardswish", lutra_unary_hardswish}};
  for (const auto& [name, type] : functions) Unary("fp32 " + name, type, kFp32, kFp32);
  Unary("fp16 square_root", lutra_unary_square_root, kFp16, kFp16);
  Unary("fp32 to qint8", lutra_unary_convert, kFp32, kQint8);
  Unary("qint8 to fp32", lutra_unary_convert, kQint8, kFp32);
  Unary("256-entry table", lutra_unary_sigmoid, kQint8, kQint8);
  const std::pair<std::string, lutra_datatype> datatypes[] = {
      {"fp32", kFp32}, {"fp16", kFp16}, {"qint8", kQint8}};
  for (const auto& [name, datatype] : datatypes) {
    Binary(name + " add", lutra_binary_add, datatype);
    Binary(name + " multiply", lutra_binary_multiply, datatype);
    Sum(name + " sum", datatype);
  }
  Binary("fp16 divide", lutra_binary_divide, kFp16);
  Softmax();
  Norm("fp32 RMS norm", lutra_norm_rms);
  Norm("fp32 layer norm", lutra_norm_layer);
  Rope();
  QuantizeRows();
  Layer("fp32 layer", kFp32);
  Layer("qint8 layer", kQint8);
  return 0;
}
