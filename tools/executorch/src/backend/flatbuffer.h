// Reads a flatbuffer that may be damaged. A read outside it gives zeros and marks it as damaged.
#pragma once

#include <cstdint>
#include <cstring>
#include <string_view>
#include <vector>

namespace lutra_executorch::backend {

class Bytes {
 public:
  explicit Bytes(std::string_view all) : all_(all) {}

  bool is_damaged() const { return is_damaged_; }

  std::string_view slice(uint64_t position, uint64_t size) {
    if (position <= all_.size() && size <= all_.size() - position)
      return all_.substr(position, size);
    is_damaged_ = true;
    return {};
  }

  // Like ExecuTorch, this takes the CPU to be little-endian.
  template <typename Number>
  Number read(uint64_t position) {
    Number number = 0;
    slice(position, sizeof number).copy(reinterpret_cast<char*>(&number), sizeof number);
    return number;
  }

 private:
  std::string_view all_;
  bool is_damaged_ = false;
};

// Fields go by their place in the schema's table, where a union takes two: its type, and its table.
// An absent field is 0 or empty, and so is every field of an absent table.
class Table {
 public:
  Table() = default;

  static Table root(Bytes& bytes) { return {&bytes, bytes.read<uint32_t>(0)}; }

  bool is_present() const { return position_ != 0; }

  template <typename Number = uint32_t>
  Number number(size_t field) const {
    const uint64_t position = find(field);
    return position != 0 ? bytes_->read<Number>(position) : 0;
  }

  Table table(size_t field) const { return {bytes_, follow(find(field))}; }

  // The bytes of a string or a vector.
  std::string_view elements(size_t field, size_t element_size = 1) const {
    const uint64_t position = follow(find(field));
    if (position == 0) return {};
    return bytes_->slice(position + 4, uint64_t{bytes_->read<uint32_t>(position)} * element_size);
  }

  std::vector<size_t> sizes(size_t field) const {
    std::vector<size_t> list;
    for_each_word(field, [&](uint64_t word) { list.push_back(bytes_->read<uint32_t>(word)); });
    return list;
  }

  std::vector<Table> tables(size_t field) const {
    std::vector<Table> list;
    for_each_word(field, [&](uint64_t word) { list.push_back({bytes_, follow(word)}); });
    return list;
  }

 private:
  Table(Bytes* bytes, uint64_t position) : bytes_(bytes), position_(position) {}

  // A position of 0 stands for nothing.
  uint64_t find(size_t field) const {
    if (position_ == 0) return 0;
    const uint64_t offsets = position_ - bytes_->read<int32_t>(position_), entry = 4 + 2 * field;
    if (entry + 2 > bytes_->read<uint16_t>(offsets)) return 0;
    const uint16_t offset = bytes_->read<uint16_t>(offsets + entry);
    return offset != 0 ? position_ + offset : 0;
  }

  uint64_t follow(uint64_t position) const {
    return position != 0 ? position + bytes_->read<uint32_t>(position) : 0;
  }

  template <typename Visit>
  void for_each_word(size_t field, Visit visit) const {
    const uint64_t first = follow(find(field)) + 4, size = elements(field, 4).size();
    for (uint64_t offset = 0; offset < size; offset += 4) visit(first + offset);
  }

  Bytes* bytes_ = nullptr;
  uint64_t position_ = 0;
};

}  // namespace lutra_executorch::backend
