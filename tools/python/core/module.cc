// lutra._core, which is all of the package that is compiled.
#include "arguments.h"
#include "call.h"
#include "families.h"
#include "numpy_arrays.h"
#include "python_side.h"
#include "threads.h"

namespace lutra {
namespace {

void find_python_side() {
  const nb::module_ types = nb::module_::import_("lutra._types");
  const nb::module_ arrays = nb::module_::import_("lutra._arrays");
  python_side() = {kept(types.attr("Quantized")),
                   kept(types.attr("Packed")),
                   kept(types.attr("Quantization")),
                   kept(types.attr("ChannelQuantization")),
                   kept(types.attr("BlockQuantization")),
                   kept(arrays.attr("as_array")),
                   kept(arrays.attr("dtype_name")),
                   kept(arrays.attr("refuse_tensor")),
                   kept(arrays.attr("refuse_torch_modes")),
                   interned("codes"),
                   interned("quantization")};
}

void set_num_threads(nb::handle count) {
  constexpr int64_t most_threads = 1024;
  set_thread_count(static_cast<size_t>(to_integer(count, "count", 1, most_threads)));
}

}  // namespace
}  // namespace lutra

NB_MODULE(_core, module) {
  using namespace lutra;
  // A fused function at the top of a module may well outlive this one.
  nb::set_leak_warnings(false);
  check(lutra_initialize(nullptr), PyExc_ImportError);
  numpy::initialize();
  find_python_side();
  module.def("isa", lutra_isa);
  module.def("version", lutra_version);
  define(module, "is_array", is_array_of_any_kind);
  module.def("get_num_threads", thread_count);
  module.def("forget_threads", forget_threads);
  define(module, "set_num_threads", set_num_threads);
  for (const auto define_family :
       {define_blocks, define_choosing, define_elementwise, define_fusion, define_images,
        define_indexing, define_movement, define_ordering, define_products, define_recording,
        define_reductions, define_transformers})
    define_family(module);
}
