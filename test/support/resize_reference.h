// A resize's arguments, its calls, and what it should give.
#pragma once

#include <string>

#include "test/support/calls.h"

namespace lutra::test {

inline constexpr lutra_interpolation kBilinear = lutra_interpolation_bilinear,
                                     kNearest = lutra_interpolation_nearest;
inline constexpr lutra_alignment kAlignments[] = {
    lutra_alignment_half_pixel, lutra_alignment_corners, lutra_alignment_asymmetric};

struct Resize {
  lutra_interpolation interpolation;
  lutra_alignment alignment;
  lutra_datatype datatype;
  // [batch, height, width, channels].
  Shape shape = {};
  size_t height = 0, width = 0;
  uint32_t flags = 0;

  lutra_status Create(lutra_operator_t* op) const {
    return lutra_create_resize2d_nhwc(interpolation, alignment, datatype, flags, op);
  }
  lutra_status Reshape(lutra_operator_t op, size_t* workspace_size, pthreadpool_t pool) const {
    return lutra_reshape_resize2d_nhwc(op, shape[0], shape[1], shape[2], shape[3], height, width,
                                       workspace_size, pool);
  }
  static lutra_status Setup(lutra_operator_t op, void* workspace, const Addresses& at) {
    return lutra_setup_resize2d_nhwc(op, workspace, at[0], at[1]);
  }
  lutra_status RunEagerly(const Addresses& at, pthreadpool_t pool = nullptr) const {
    return lutra_run_resize2d_nhwc(interpolation, alignment, datatype, flags, shape[0], shape[1],
                                   shape[2], shape[3], height, width, at[0], at[1], pool);
  }
};

inline Shape OutputShape(const Resize& resize) {
  return {resize.shape[0], resize.height, resize.width, resize.shape[3]};
}

// Describes the first wrong output, or is empty.
std::string FindFault(const Resize& resize, const Bytes& input, const Bytes& output);

std::string Describe(const Resize& resize);

}  // namespace lutra::test
