// Turns a fuzzer's bytes into arguments: mostly values that a call accepts, and rarely any at all.
#pragma once

#include <initializer_list>
#include <iterator>

#include "test/support/ordering_reference.h"

namespace lutra::test {

// Once the bytes run out, it goes on as if they were zeros.
class Arguments {
 public:
  Arguments(const uint8_t* bytes, size_t size) : next_(bytes), end_(bytes + size) {}
  [[nodiscard]] bool AreUsedUp() const { return next_ == end_; }

  // These never leave their range.
  uint64_t Read(size_t bytes);
  bool Bool() { return Read(1) % 2 != 0; }
  // True about one time in 40.
  bool Rarely() { return Read(1) >= 250; }
  size_t Below(size_t limit) { return Read(limit > 65536 ? 4 : limit > 256 ? 2 : 1) % limit; }
  template <typename List = std::initializer_list<int>>
  auto OneOf(const List& list) {
    return std::begin(list)[Below(std::size(list))];
  }

  // These rarely do.
  int Between(int low, int high);
  template <typename Enum>
  Enum UpTo(Enum last, int first = 0) {
    return static_cast<Enum>(Between(first, last) & INT32_MAX);
  }
  // Takes the enum's name function, so that a new enumerator is drawn too.
  template <typename Enum>
  Enum Named(const char* (*name)(Enum)) {
    int last = 0;
    while (name(static_cast<Enum>(last + 1)) != std::string("unknown")) last++;
    return UpTo(static_cast<Enum>(last));
  }
  lutra_datatype Datatype();
  lutra_datatype IndexType() { return Rarely() ? Datatype() : OneOf(kIndexTypes); }
  lutra_unary_params UnaryParams() { return {{Bool() ? Float() : -Float(), Float()}}; }
  // Each of the known ones one time in two.
  uint32_t Flags(uint32_t known = 0) { return Read(4) & (Rarely() ? ~0u : known); }
  uint32_t Arithmetic() { return Rarely() ? Read(4) : OneOf({0, 0, 0, 1, 2, 4, 8}); }
  float Float();
  lutra_quantization_params Quantization(lutra_datatype type);
  size_t Extent();
  // Between rows of that length.
  size_t Stride(size_t channels);
  Shape AnyShape();
  // A shape that broadcasts to this one.
  Shape Within(Shape shape);
  int32_t Axis(const Shape& shape) {
    return Between(-static_cast<int>(shape.size()), static_cast<int>(shape.size()));
  }

 private:
  const uint8_t *next_, *end_;
};

}  // namespace lutra::test
