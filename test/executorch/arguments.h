// Describes a kernel's arguments, and lays them out as a loaded method does.
#pragma once

#include <executorch/runtime/core/evalue.h>
#include <executorch/runtime/core/span.h>

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

using executorch::aten::ScalarType;
using executorch::runtime::EValue;
using Integers = std::vector<int64_t>;
// It holds every int64 and every double.
using Values = std::vector<long double>;

constexpr ScalarType f32 = ScalarType::Float, f16 = ScalarType::Half, bf16 = ScalarType::BFloat16,
                     f64 = ScalarType::Double, i64 = ScalarType::Long, i32 = ScalarType::Int,
                     i16 = ScalarType::Short, i8 = ScalarType::Char, u8 = ScalarType::Byte,
                     boolean = ScalarType::Bool;

struct Data {
  ScalarType type;
  Integers shape;
  // In the order of memory, and repeated to fill the tensor. An output has none.
  Values values;
  bool is_channels_last = false;

  Data channels_last() const { return {type, shape, values, true}; }
};

// Seeded numbers from the range: for a float type any, and otherwise whole ones.
Data random_data(ScalarType type, const Integers& shape, double least = -4, double greatest = 4);

// An output with room to spare, which the kernel has to resize.
Data out(ScalarType type, size_t rank);

struct None {};
struct Floats {
  std::vector<double> values;
};
struct Tensors {
  std::vector<Data> list;
};
struct OptionalTensors {
  std::vector<std::optional<Data>> list;
};
using Argument = std::variant<None, int, int64_t, double, bool, std::string, Integers, Floats, Data,
                              Tensors, OptionalTensors>;
using Arguments = std::vector<Argument>;

std::string describe(const Arguments& arguments);

class Stack {
 public:
  // If it `widens`, each float tensor is fp64, with the values that its own dtype holds.
  Stack(const Arguments& arguments, bool widens);
  ~Stack();

  executorch::runtime::Span<EValue*> values() { return {values_.data(), values_.size()}; }

  // Every tensor as it is now, inputs too. Their values are exactly those in memory.
  std::vector<Data> read() const;

  // Whether the bytes after each tensor's elements are as they were.
  bool has_clean_margins() const;

 private:
  struct Storage;

  template <typename Object>
  Object* keep(Object object);
  EValue* make(const Argument& argument);
  EValue* make_tensor(const Data& data);

  bool widens_;
  std::vector<std::shared_ptr<void>> kept_;
  std::vector<std::unique_ptr<Storage>> tensors_;
  std::vector<EValue*> values_;
};
