// The backend as ExecuTorch calls it, and the change that gives it a program's delegates.
#include <executorch/runtime/backend/interface.h>
#include <lutra_executorch.h>

#include <map>

#include "../call.h"
#include "delegate.h"

namespace lutra_executorch {
namespace backend {
namespace {

namespace runtime = executorch::runtime;

// .pte files store ours, so it never changes. It is written over XNNPACK's, so it is no longer.
constexpr std::string_view our_name = "LutraBackend", xnnpack_name = "XnnpackBackend";

DataStore store_of(const runtime::NamedDataMap* map) {
  return [map](std::string_view key, size_t size) -> SharedBytes {
    if (map == nullptr) return nullptr;
    runtime::Result<runtime::FreeableBuffer> data = map->get_data(key);
    if (!data.ok() || data->size() < size) return nullptr;
    const auto buffer = std::make_shared<runtime::FreeableBuffer>(std::move(*data));
    return {buffer, static_cast<const char*>(buffer->data())};
  };
}

class Backend final : public runtime::BackendInterface {
 public:
  bool is_available() const override { return true; }

  runtime::Result<runtime::DelegateHandle*> init(runtime::BackendInitContext& context,
                                                 runtime::FreeableBuffer* payload,
                                                 ArrayRef<runtime::CompileSpec>) const override {
    auto delegate = std::make_unique<Delegate>();
    const std::string reason =
        delegate->load({static_cast<const char*>(payload->data()), payload->size()},
                       store_of(context.get_named_data_map()));
    payload->Free();
    if (reason.empty()) return delegate.release();
    ET_LOG(Error, "Lutra cannot load a delegate: %s", reason.c_str());
    return runtime::Error::InvalidProgram;
  }

  runtime::Error execute(runtime::BackendExecutionContext&, runtime::DelegateHandle* handle,
                         Span<EValue*> arguments) const override {
    const std::string reason = static_cast<Delegate*>(handle)->run(arguments);
    if (reason.empty()) return runtime::Error::Ok;
    ET_LOG(Error, "Lutra cannot run a delegate: %s", reason.c_str());
    return runtime::Error::InvalidArgument;
  }

  void destroy(runtime::DelegateHandle* handle) const override {
    delete static_cast<Delegate*>(handle);
  }
};

// The numbers here are those of ExecuTorch's schema for programs.
std::string_view payload_of(Bytes& file, const Table& program, const Table& delegate) {
  const Table reference = delegate.table(1);
  const bool is_inline = reference.number<int8_t>(0) == 0;
  const std::vector<Table> list = program.tables(is_inline ? 3 : 4);
  if (reference.number(1) >= list.size()) return {};
  const Table& entry = list[reference.number(1)];
  if (is_inline) return entry.elements(0);
  if (file.slice(8, 4) != "eh00") return {};
  return file.slice(file.read<uint64_t>(24) + entry.number<uint64_t>(0), entry.number<uint64_t>(1));
}

// A string is its length in 32 bits, its characters and a 0.
void write_our_name(char* characters) {
  const uint32_t length = our_name.size();
  std::memcpy(characters - sizeof length, &length, sizeof length);
  std::memset(characters, 0, xnnpack_name.size());
  our_name.copy(characters, length);
}

}  // namespace
}  // namespace backend

executorch::runtime::Error register_backend() {
  namespace runtime = executorch::runtime;
  static backend::Backend ours;
  use_temporary_memory();
  const char* const name = backend::our_name.data();
  return runtime::get_backend_class(name) != nullptr ? runtime::Error::Ok
                                                     : runtime::register_backend({name, &ours});
}

std::string why_not_runnable(const void* payload, size_t size) {
  use_temporary_memory();
  return backend::Delegate().load({static_cast<const char*>(payload), size}, nullptr);
}

executorch::runtime::Result<std::vector<DelegateReport>> retarget(void* program, size_t size) {
  backend::Bytes file({static_cast<const char*>(program), size});
  if (file.slice(4, 4) != "ET12") return executorch::runtime::Error::InvalidProgram;
  const auto root = backend::Table::root(file);
  std::vector<DelegateReport> reports;
  // The reports of XNNPACK's delegates, by the place of their name. Several may share one.
  std::map<const char*, std::vector<size_t>> by_name;
  for (const backend::Table& method : root.tables(1)) {
    size_t index = 0;
    for (const backend::Table& delegate : method.tables(7)) {
      const std::string_view name = delegate.elements(0);
      DelegateReport report = {std::string(method.elements(0)), index++, std::string(name), ""};
      if (name == backend::xnnpack_name) {
        const std::string_view payload = backend::payload_of(file, root, delegate);
        report.reason = why_not_runnable(payload.data(), payload.size());
        by_name[name.data()].push_back(reports.size());
      }
      reports.push_back(report);
    }
  }
  if (file.is_damaged()) return executorch::runtime::Error::InvalidProgram;
  for (const auto& [name, sharers] : by_name) {
    const bool runs_all = std::all_of(sharers.begin(), sharers.end(),
                                      [&](size_t i) { return reports[i].reason.empty(); });
    if (runs_all) backend::write_our_name(const_cast<char*>(name));
    for (const size_t i : sharers) {
      if (runs_all) reports[i].backend = backend::our_name;
      if (!runs_all && reports[i].reason.empty())
        reports[i].reason = "it shares its backend's name with a delegate that Lutra cannot run";
    }
  }
  return reports;
}

}  // namespace lutra_executorch
