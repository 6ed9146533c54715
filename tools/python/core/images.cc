// resize.
#include "arguments.h"
#include "call.h"
#include "families.h"

namespace lutra {
namespace {

nb::object resize(nb::handle x_object, nb::handle size, nb::handle mode_object,
                  nb::handle align_corners, nb::handle out) {
  enum Mode { bilinear, nearest, nearest_exact };
  Call call;
  Destination destination = call.destination(out);
  const Tensor x = call.input(x_object, "x", Strides::dense);
  require_rank(x, "x", 4, 4);
  const size_t mode = to_choice(mode_object, "mode", {"bilinear", "nearest", "nearest-exact"});
  const lutra_alignment alignment = to_bool(align_corners) ? lutra_alignment_corners
                                    : mode == nearest      ? lutra_alignment_asymmetric
                                                           : lutra_alignment_half_pixel;
  lutra_operator_t op =
      call.create(lutra_create_resize2d_nhwc,
                  mode == bilinear ? lutra_interpolation_bilinear : lutra_interpolation_nearest,
                  alignment, x.type.id(), 0u);
  const size_t* extents = x.shape.extents;
  size_t bytes;
  check(lutra_reshape_resize2d_nhwc(op, extents[0], extents[1], extents[2], extents[3],
                                    to_size(item_or_all(size, "size", 0, 2), "size"),
                                    to_size(item_or_all(size, "size", 1, 2), "size"), &bytes,
                                    call.pool()));
  const Tensor y = call.output(destination, x.type, call.output_shape());
  check(lutra_setup_resize2d_nhwc(op, call.workspace(bytes), x.data, y.data));
  return call.finish(destination);
}

}  // namespace

void define_images(nb::module_& module) { define(module, "resize", resize); }

}  // namespace lutra
