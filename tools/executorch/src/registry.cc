// Puts the operators into ExecuTorch's registry, and keeps count of their calls.
//
// Adding entries would not work: a second kernel for an operator must name one exact combination
// of dtypes and ranks (its key), and the registry aborts when it is full. So the function in each
// stock kernel's entry is swapped for ours.
#include <executorch/runtime/core/event_tracer_hooks.h>
#include <lutra_executorch.h>

#include <array>
#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "operators.h"

namespace lutra_executorch {
namespace {

using executorch::runtime::Kernel;

constexpr size_t operator_count = std::size(operators);

struct Record {
  // Kept after unregistering, since methods that are already loaded still call it.
  std::atomic<OpFunction> stock;
  std::atomic<uint64_t> taken, left;
  std::array<char, 256> reason;
};

Record records[operator_count];
std::mutex reasons_mutex;

bool try_lutra(size_t number, KernelRuntimeContext& context, Span<EValue*> stack) {
  namespace tracing = executorch::runtime::internal;
  Record& record = records[number];
  const tracing::EventTracerProfileOpScope scope(context.internal_event_tracer(),
                                                 operators[number].name);
  Call call(operators[number], record.stock, context, stack);
  if (call.offer()) {
    record.taken.fetch_add(1, std::memory_order_relaxed);
    tracing::event_tracer_log_evalue(context.internal_event_tracer(), *stack[stack.size() - 1]);
    return true;
  }
  record.left.fetch_add(1, std::memory_order_relaxed);
  const std::lock_guard lock(reasons_mutex);
  record.reason[std::string_view(call.reason())
                    .copy(record.reason.data(), record.reason.size() - 1)] = 0;
  return false;
}

void run(size_t number, KernelRuntimeContext& context, Span<EValue*> stack) {
  if (try_lutra(number, context, stack)) return;
  if (const OpFunction stock = records[number].stock) return stock(context, stack);
  const std::lock_guard lock(reasons_mutex);
  ET_LOG(Error, "%s failed: %s", operators[number].name, records[number].reason.data());
  context.fail(executorch::runtime::Error::InvalidArgument);
}

// A kernel is a bare function, so each operator needs one of its own.
template <size_t... numbers>
constexpr std::array<Kernel, operator_count> make_kernels(std::index_sequence<numbers...>) {
  return {Kernel(operators[numbers].name, [](KernelRuntimeContext& context, Span<EValue*> stack) {
    run(numbers, context, stack);
  })...};
}

constexpr std::array kernels = make_kernels(std::make_index_sequence<operator_count>());

// The entry without a key, which serves every dtype. The registry's storage is not const.
Kernel* find_entry(std::string_view name) {
  for (const Kernel& entry : executorch::runtime::get_registered_kernels()) {
    if (entry.kernel_key_.is_fallback() && name == entry.name_) return const_cast<Kernel*>(&entry);
  }
  return nullptr;
}

}  // namespace

size_t register_kernels() {
  use_temporary_memory();
  size_t count = 0;
  for (size_t i = fused_operator_count; i < operator_count; i++) {
    Kernel* const entry = find_entry(operators[i].name);
    if (entry == nullptr) continue;
    if (entry->op_ != kernels[i].op_) records[i].stock = std::exchange(entry->op_, kernels[i].op_);
    count++;
  }
  return count;
}

void unregister_kernels() {
  for (size_t i = fused_operator_count; i < operator_count; i++) {
    Kernel* const entry = find_entry(operators[i].name);
    if (entry != nullptr && entry->op_ == kernels[i].op_) entry->op_ = records[i].stock;
  }
}

Span<const Kernel> fused_kernels() {
  use_temporary_memory();
  return {kernels.data(), fused_operator_count};
}

std::vector<OperatorReport> report() {
  // The function that each operator's entry without a key has.
  std::map<std::string_view, OpFunction> functions;
  for (size_t i = 0; i < fused_operator_count; i++) functions[operators[i].name] = nullptr;
  for (const Kernel& entry : executorch::runtime::get_registered_kernels()) {
    OpFunction& function = functions[entry.name_];
    if (entry.kernel_key_.is_fallback()) function = entry.op_;
  }
  static const auto numbers = [] {
    std::map<std::string_view, size_t> by_name;
    for (size_t i = 0; i < operator_count; i++) by_name[operators[i].name] = i;
    return by_name;
  }();
  std::vector<OperatorReport> entries;
  entries.reserve(functions.size());
  const std::lock_guard lock(reasons_mutex);
  for (const auto& [name, function] : functions) {
    OperatorReport& entry = entries.emplace_back();
    entry.name = name;
    const auto number = numbers.find(name);
    if (number == numbers.end()) continue;
    const Record& record = records[number->second];
    entry.is_offered = function == kernels[number->second].op_;
    entry.taken = record.taken;
    entry.left = record.left;
    entry.reason = record.reason.data();
  }
  return entries;
}

}  // namespace lutra_executorch
