#include "constants.h"

#include <cstdlib>
#include <map>
#include <mutex>

namespace lutra_executorch::backend {
namespace {

class Cache {
 public:
  std::shared_ptr<void> find(const std::string& identity) {
    const std::lock_guard lock(mutex_);
    const auto entry = entries_.find(identity);
    return entry != entries_.end() ? entry->second.lock() : nullptr;
  }

  void add(const std::string& identity, const std::shared_ptr<void>& object) {
    const std::lock_guard lock(mutex_);
    if (entries_.size() >= size_to_sweep_) {
      for (auto entry = entries_.begin(); entry != entries_.end();)
        entry = entry->second.expired() ? entries_.erase(entry) : std::next(entry);
      size_to_sweep_ = 2 * entries_.size() + 64;
    }
    entries_[identity] = object;
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<void>> entries_;
  size_t size_to_sweep_ = 0;
};

Cache cache;

std::string identify(const Value& value, std::initializer_list<size_t> form) {
  std::string identity;
  const auto add_number = [&](auto number) {
    identity.append(reinterpret_cast<const char*>(&number), sizeof number);
  };
  const auto add_text = [&](std::string_view text) {
    add_number(text.size());
    identity.append(text);
  };
  add_text(value.constant->key);
  add_number(form.size());
  for (const size_t number : form) add_number(number);
  add_number(value.datatype);
  add_number(value.quantization.scale);
  add_number(value.quantization.zero_point);
  add_number(value.example.rank);
  for (size_t d = 0; d < value.example.rank; d++) add_number(value.example.shape[d]);
  if (value.scales) {
    add_text(value.scales->numbers.key);
    add_text(value.scales->numbers.bytes);
    add_number(value.scales->axis);
    add_number(value.scales->block_size);
  }
  return identity;
}

}  // namespace

std::shared_ptr<char> Constants::allocate(size_t size) {
  char* const memory = static_cast<char*>(std::calloc(std::max<size_t>(size, 1), 1));
  if (!failure_.require(memory != nullptr, "there is not enough memory")) return nullptr;
  return {memory, std::free};
}

SharedBytes Constants::borrow(const Constant& constant, size_t size) {
  if (!failure_.require(constant.size == size, "a constant's size does not fit its shape"))
    return nullptr;
  if (size == 0 || (!constant.key.empty() && !store_)) return allocate(size);
  SharedBytes bytes = constant.key.empty() ? SharedBytes(constant.bytes.data(), [](const char*) {})
                                           : store_(constant.key, size);
  if (bytes == nullptr) {
    failure_.fail("the constant " + std::string(constant.key) +
                  " is missing or short; if the program has a weight file, load that with it");
    return nullptr;
  }
  if (reinterpret_cast<uintptr_t>(bytes.get()) % alignof(float) == 0) return bytes;
  std::shared_ptr<char> aligned = allocate(size);
  if (aligned != nullptr) std::memcpy(aligned.get(), bytes.get(), size);
  return aligned;
}

SharedBytes Constants::keep(const Value& value) {
  const size_t size = value.example.count() * value.example.element_size();
  return std::static_pointer_cast<const char>(share(value, {}, [&] {
    const SharedBytes bytes = borrow(*value.constant, size);
    std::shared_ptr<char> copy = bytes != nullptr ? allocate(size) : nullptr;
    if (copy != nullptr) std::memcpy(copy.get(), bytes.get(), size);
    return copy;
  }));
}

std::shared_ptr<void> Constants::share(const Value& value, std::initializer_list<size_t> form,
                                       const std::function<std::shared_ptr<void>()>& make) {
  if (!store_ || value.constant->key.empty()) return make();
  const std::string identity = identify(value, form);
  std::shared_ptr<void> object = cache.find(identity);
  if (object != nullptr) return object;
  object = make();
  cache.add(identity, object);
  return object;
}

}  // namespace lutra_executorch::backend
