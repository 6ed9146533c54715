#include "src/operators/unary/packed.h"

#include <stdalign.h>

#include "src/engine/parallel.h"
#include "src/platform/stack.h"

enum { piece_length = lutra_has_small_stack ? 256 : 2048 };

static void run_pieces(const void* context, size_t begin, size_t end) {
  const struct lutra_unary_state* op = context;
  char* const* addresses = op->mapped.elementwise.base.addresses;
  alignas(64) char bytes[piece_length];
  for (size_t piece = begin; piece < end; piece++) {
    const size_t row = piece / op->pieces_in_row, first = piece % op->pieces_in_row * piece_length;
    const size_t count = size_min(op->channels - first, piece_length);
    const char* x = addresses[0] + row * op->pitches[0] + bytes_of(op->datatypes[0], first);
    char* y = addresses[1] + row * op->pitches[1] + bytes_of(op->datatypes[1], first);
    if (op->unpack != NULL) map_dense(op->unpack, count, x, bytes, &lutra_no_params);
    run_step(&op->mapped.single.step, count, op->unpack != NULL ? bytes : x, NULL,
             op->pack != NULL ? bytes : y);
    if (op->pack != NULL) map_dense(op->pack, count, bytes, y, &lutra_no_params);
  }
}

static enum lutra_status run(const struct lutra_operator* base, pthreadpool_t threadpool) {
  const struct lutra_unary_state* op = (const struct lutra_unary_state*)base;
  lutra_parallelize(threadpool, run_pieces, op, op->pieces, 1,
                    size_min(op->channels, piece_length) * cost_of(op->mapped.single.step.kernel));
  return lutra_status_success;
}

enum lutra_status lutra_reshape_packed(struct lutra_unary_state* op, size_t batch_size,
                                       size_t channels, size_t input_stride, size_t output_stride) {
  const size_t strides[] = {input_stride, output_stride};
  const bool is_dense =
      batch_size <= 1 || channels == 0 || (input_stride == channels && output_stride == channels);
  const size_t rows = is_dense ? 1 : batch_size,
               length = is_dense ? batch_size * channels : channels;
  struct lutra_reshape next;
  begin_reshape(&next, &op->mapped.elementwise.base);
  for (size_t i = 0; i < 2; i++) {
    const enum lutra_datatype datatype = op->datatypes[i];
    LUTRA_RETURN_IF_ERROR(
        measure_rows(&next, i, bytes_of(datatype, 1), batch_size, channels, strides[i]));
    if (bits_of(datatype) != 4) continue;
    if (!is_dense && strides[i] % 2 != 0) {
      return LUTRA_FAIL(unsupported_parameter,
                        "%s_stride is %zu; with %s it must be even, unless both tensors are dense",
                        next.op->list->roles[i].name, strides[i], lutra_datatype_name(datatype));
    }
    next.tensors[i] = tensor_of_rows(1, rows, bytes_of(datatype, length), strides[i] / 2);
  }
  for (size_t i = 0; i < 2; i++) op->pitches[i] = bytes_of(op->datatypes[i], strides[i]);
  op->channels = length;
  op->pieces_in_row = divide_up(length, piece_length);
  op->pieces = rows * op->pieces_in_row;
  lutra_commit_reshape(&next, &(struct lutra_shape){2, {batch_size, channels}}, run);
  return lutra_status_success;
}
