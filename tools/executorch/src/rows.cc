// Softmax and the norms: the stock operators, and the fused ones that the export helper writes.
#include <atomic>
#include <cmath>
#include <tuple>

#include "expression.h"
#include "handlers.h"

namespace lutra_executorch {
namespace {

bool run_softmax(Call& call, size_t axis, const View* mask, float scale, uint32_t flags) {
  const std::optional<View> input = dense_as(call, call.view(0), call.type(0)),
                            output = call.output(call.view(0));
  const lutra_layout layout = mask != nullptr ? mask->layout() : lutra_layout{};
  return input && output &&
         call.ran(lutra_run_softmax_nd(
             input->datatype(), output->datatype(),
             mask != nullptr ? mask->datatype() : lutra_datatype_invalid, scale, nullptr, nullptr,
             flags, input->rank, input->shape, static_cast<int32_t>(axis),
             mask != nullptr ? &layout : nullptr, input->data,
             mask != nullptr ? mask->data : nullptr, output->data, call.pool()));
}

// Points `data` at argument i's elements in row-major order, or at NULL if it is None. It must have
// the first argument's dtype, and `count` elements.
bool find_data(Call& call, size_t i, size_t count, char*& data) {
  data = nullptr;
  if (!call.has(i)) return true;
  if (call.type(i) != call.type(0) || call.view(i).count() != count)
    return call.leave("the tensors differ in dtype or size");
  const std::optional<View> dense = dense_as(call, call.view(i), call.type(i));
  if (dense) data = dense->data;
  return dense.has_value();
}

bool find_output(Call& call, size_t i, const View& shape, char*& data) {
  return call.output(i, shape) && find_data(call, i, shape.count(), data);
}

// The stock layer norm also gives each row's mean and reciprocal deviation. Few programs read them,
// but a kernel cannot tell. They take two more passes, so rows go in blocks that stay in the cache.
struct LayerNorm {
  static constexpr size_t block_size = 32 << 10, max_block_rows = 128;

  lutra_datatype datatype;
  size_t rows, width;
  double epsilon;
  char *input, *weight, *bias, *output, *means, *scales;

  // Two passes in double, for a row where mean(x^2) - mean(x)^2 overflows or cancels in fp32.
  template <typename Element>
  std::pair<double, double> mean_and_variance(const Element* row) const {
    double sum = 0, squares = 0;
    for (size_t i = 0; i < width; i++) sum += static_cast<float>(row[i]);
    const double mean = sum / static_cast<double>(width);
    for (size_t i = 0; i < width; i++) squares += std::pow(static_cast<float>(row[i]) - mean, 2);
    return {mean, squares / static_cast<double>(width)};
  }

  template <typename Element>
  bool run_block(size_t first, size_t count, pthreadpool_t pool) const {
    const Element* const x = reinterpret_cast<Element*>(input) + first * width;
    const auto reduce = [&](lutra_reduce_operator type, float* results) {
      const size_t shape[] = {count, width};
      const int32_t axis = 1;
      return lutra_run_reduce_nd(type, datatype, lutra_datatype_fp32, nullptr, nullptr, 0, 2, shape,
                                 1, &axis, x, results, pool) == lutra_status_success;
    };
    float row_means[max_block_rows], squares[max_block_rows];
    if (!reduce(lutra_reduce_mean, row_means) || !reduce(lutra_reduce_mean_squared, squares))
      return false;
    for (size_t i = 0; i < count; i++) {
      double mean = row_means[i], variance = squares[i] - mean * mean;
      if (!(8 * variance >= squares[i]) || std::isinf(squares[i]))
        std::tie(mean, variance) = mean_and_variance(x + i * width);
      reinterpret_cast<Element*>(means)[first + i] = static_cast<float>(mean);
      reinterpret_cast<Element*>(scales)[first + i] =
          static_cast<float>(1 / std::sqrt(variance + epsilon));
    }
    return lutra_run_normalize_nc(lutra_norm_layer, datatype, static_cast<float>(epsilon), 0, count,
                                  width, width, width, x, nullptr, weight, bias, nullptr,
                                  reinterpret_cast<Element*>(output) + first * width,
                                  pool) == lutra_status_success;
  }

  // Threads share the rows, or the elements if there is only one row.
  template <typename Element>
  bool run_as(Call& call) const {
    if (rows == 1) return run_block<Element>(0, 1, call.pool());
    constexpr size_t min_task_size = 64 << 10;
    const size_t row_size = width * sizeof(Element);
    const size_t block_rows = std::clamp<size_t>(block_size / row_size, 1, max_block_rows);
    std::atomic<bool> has_failed = false;
    parallelize(rows, min_task_size / row_size + 1, [&](size_t first, size_t end) {
      for (; first < end; first += block_rows) {
        if (!run_block<Element>(first, std::min(block_rows, end - first), nullptr))
          has_failed = true;
      }
    });
    return !has_failed;
  }

  bool run(Call& call) const {
    const bool has_run = datatype == lutra_datatype_fp32 ? run_as<float>(call)
                         : datatype == lutra_datatype_fp16
                             ? run_as<executorch::aten::Half>(call)
                             : run_as<executorch::aten::BFloat16>(call);
    return has_run || call.leave("epsilon is out of range, or there is not enough memory");
  }
};

}  // namespace

bool softmax(Call& call) {
  if (call.type(0) != call.type(3)) return call.leave("the output has another dtype");
  return run_softmax(call, call.axis(1), nullptr, 1, call.variant());
}

bool layer_norm(Call& call) {
  View input = call.view(0), per_row = input;
  const ArrayRef<int64_t> sizes = call[1].toIntList();
  const size_t axis = input.rank - sizes.size();
  if (sizes.empty() || sizes.size() > input.rank ||
      !std::equal(sizes.begin(), sizes.end(), input.shape + axis))
    return call.leave("the normalized shape is not the end of the tensor's");
  if (!executorch::runtime::isFloatingType(input.type) || input.count(axis) == 0)
    return call.leave("the rows are empty, or not of floats");
  std::fill(per_row.shape + axis, per_row.shape + per_row.rank, 1);
  LayerNorm norm = {};
  norm.datatype = input.datatype();
  norm.rows = per_row.count();
  norm.width = input.count(axis);
  norm.epsilon = call[4].toDouble();
  norm.input = input.data;
  if (!find_data(call, 2, norm.width, norm.weight) || !find_data(call, 3, norm.width, norm.bias) ||
      !find_output(call, 5, input, norm.output) || !find_output(call, 6, per_row, norm.means) ||
      !find_output(call, 7, per_row, norm.scales))
    return false;
  return norm.run(call);
}

// In row-major images, each group is one row of a layer norm.
bool group_norm(Call& call) {
  const View input = call.view(0);
  const int64_t groups = call[6].toInt();
  if (!executorch::runtime::isFloatingType(input.type) || input.count() == 0)
    return call.leave("the groups are empty, or not of floats");
  const auto is_given = [&](size_t i, size_t size) {
    return call[i].toInt() == static_cast<int64_t>(size);
  };
  if (input.rank < 2 || !is_given(3, input.shape[0]) || !is_given(4, input.shape[1]) ||
      !is_given(5, input.count(2)) || groups < 1 || input.shape[1] % groups != 0)
    return call.leave("the sizes or the groups do not fit the tensor's shape");
  View per_group = input.as_rows(1);
  per_group.shape[1] = groups;
  LayerNorm norm = {};
  norm.datatype = input.datatype();
  norm.rows = per_group.count();
  norm.width = input.count() / norm.rows;
  norm.epsilon = call[7].toDouble();
  norm.input = input.data;
  char* terms[2];
  if (!find_data(call, 1, input.shape[1], terms[0]) ||
      !find_data(call, 2, input.shape[1], terms[1]) || !find_output(call, 8, input, norm.output) ||
      !find_output(call, 9, per_group, norm.means) ||
      !find_output(call, 10, per_group, norm.scales) || !norm.run(call))
    return false;
  Expression affine(call);
  Expression::Value result = affine.input(call.view(8));
  for (size_t i = 0; i < 2; i++) {
    if (terms[i] == nullptr) continue;
    View by_channel(terms[i], input.type);
    for (size_t d = 1; d < input.rank; d++)
      by_channel.insert(d - 1, d == 1 ? input.shape[1] : 1, 1);
    result = affine.convert(result, ScalarType::Float);
    result = affine.binary(i == 0 ? lutra_binary_multiply : lutra_binary_add, result,
                           affine.convert(affine.input(by_channel), ScalarType::Float));
  }
  return affine.run(result, call.view(8));
}

bool fused_softmax(Call& call) {
  const View mask = call.has(1) ? call.view(1) : View();
  const uint32_t flags = (call[3].toBool() ? LUTRA_FLAG_CAUSAL : 0) |
                         (call[4].toBool() ? LUTRA_FLAG_MASKED_ROWS_ZERO : 0);
  return run_softmax(call, call.normalized(-1), call.has(1) ? &mask : nullptr,
                     static_cast<float>(call[2].toDouble()), flags);
}

bool fused_normalize(Call& call) {
  const View shape = call.view(0);
  if (shape.rank == 0) return call.leave("the tensor has no rows");
  const size_t rows = shape.count(0, shape.rank - 1), width = shape.shape[shape.rank - 1];
  char *input, *residual, *weight, *bias, *output, *sum = nullptr;
  return find_data(call, 0, rows * width, input) && find_data(call, 1, rows * width, residual) &&
         find_data(call, 2, width, weight) && find_data(call, 3, width, bias) &&
         find_output(call, 6, shape, output) &&
         (call.variant() == gives_only_the_norm || find_output(call, 7, shape, sum)) &&
         call.ran(lutra_run_normalize_nc(call[4].toBool() ? lutra_norm_layer : lutra_norm_rms,
                                         shape.datatype(), static_cast<float>(call[5].toDouble()),
                                         0, rows, width, width, width, input, residual, weight,
                                         bias, sum, output, call.pool()));
}

}  // namespace lutra_executorch
