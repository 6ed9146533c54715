#include "src/operators/movement/mover.h"

#include "microkernels/movement/registry.h"
#include "microkernels/tile/registry.h"

static const struct lutra_kernel* kernel_of(const struct lutra_operator* op,
                                            enum lutra_movement_operation operation) {
  return find_movement_kernel(op->target.features,
                              (struct lutra_kernel_key){.operation = operation});
}

enum lutra_status lutra_init_mover(struct lutra_operator* op, size_t element_size, uint32_t flags,
                                   enum lutra_movement_operation operation,
                                   struct lutra_mover* mover) {
  if (element_size == 0)
    return LUTRA_FAIL(invalid_parameter, "element_size is 0; it must be 1, 2, 4 or 8");
  if (element_size != 1 && element_size != 2 && element_size != 4 && element_size != 8) {
    return LUTRA_FAIL(unsupported_parameter, "element_size is %zu; it must be 1, 2, 4 or 8",
                      element_size);
  }
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  const struct lutra_kernel* shuffle = kernel_of(op, lutra_movement_shuffle_blocks);
  const struct lutra_kernel* transpose = find_tile_kernel(
      op->target.features, (struct lutra_kernel_key){.operation = lutra_tile_transpose});
  *mover = (struct lutra_mover){
      .target = op->target,
      .copy_rows = (lutra_move_fn*)kernel_of(op, lutra_movement_move_rows)->function,
      .fill_rows = (lutra_move_fn*)kernel_of(op, lutra_movement_fill_rows)->function,
      .stream_transposed =
          (lutra_move_fn*)kernel_of(op, lutra_movement_stream_transposed)->function,
      .shuffle_blocks = (lutra_shuffle_blocks_fn*)shuffle->function,
      .pad_rows = (lutra_pad_rows_fn*)kernel_of(op, lutra_movement_pad_rows)->function,
      .join_rows = (lutra_join_rows_fn*)kernel_of(op, lutra_movement_join_rows)->function,
      .transpose = (lutra_transpose_fn*)transpose->function,
      .segment_size = shuffle->tile.columns};
  op->kernel_name = kernel_of(op, operation)->name;
  return lutra_status_success;
}
