#include "src/operators/unary/packed.h"

#include <stdalign.h>

#include "src/engine/convert_kernel.h"
#include "src/engine/parallel.h"
#include "src/platform/stack.h"

enum { piece_length = lutra_has_small_stack ? 256 : 2048 };

enum lutra_status lutra_reshape_packed(struct lutra_packed_rows* packed, struct lutra_reshape* next,
                                       size_t batch_size, size_t channels, size_t input_stride,
                                       size_t output_stride) {
  const size_t strides[] = {input_stride, output_stride};
  const bool is_dense =
      batch_size <= 1 || channels == 0 || (input_stride == channels && output_stride == channels);
  struct lutra_packed_rows shaped = *packed;
  shaped.rows = is_dense ? 1 : batch_size;
  shaped.channels = is_dense ? batch_size * channels : channels;
  for (size_t i = 0; i < 2; i++) {
    const enum lutra_datatype datatype = packed->datatypes[i];
    const size_t size = bytes_of(datatype, 1);
    LUTRA_RETURN_IF_ERROR(measure_rows(next, i, size, batch_size, channels, strides[i]));
    shaped.pitches[i] = bytes_of(datatype, strides[i]);
    if (bits_of(datatype) != 4) continue;
    if (!is_dense && strides[i] % 2 != 0) {
      return LUTRA_FAIL(unsupported_parameter,
                        "%s_stride is %zu; with %s it must be even, unless both tensors are dense",
                        next->op->list->roles[i].name, strides[i], lutra_datatype_name(datatype));
    }
    next->tensors[i] =
        tensor_of_rows(size, shaped.rows, bytes_of(datatype, shaped.channels), shaped.pitches[i]);
  }
  *packed = shaped;
  return lutra_status_success;
}

struct job {
  const struct lutra_packed_rows* packed;
  const struct lutra_step* step;
  const struct lutra_kernel *unpack, *pack;
  const char* input;
  char* output;
  // In each row.
  size_t pieces;
};

static void run_pieces(const void* context, size_t begin, size_t end) {
  const struct job* job = context;
  const struct lutra_packed_rows* packed = job->packed;
  alignas(64) char bytes[piece_length];
  for (size_t piece = begin; piece < end; piece++) {
    const size_t row = piece / job->pieces, first = piece % job->pieces * piece_length;
    const size_t count = size_min(packed->channels - first, piece_length);
    const char* x = job->input + row * packed->pitches[0] + bytes_of(packed->datatypes[0], first);
    char* y = job->output + row * packed->pitches[1] + bytes_of(packed->datatypes[1], first);
    if (job->unpack != NULL) map_dense(job->unpack, count, x, bytes, &lutra_no_params);
    run_step(job->step, count, job->unpack != NULL ? bytes : x, NULL,
             job->pack != NULL ? bytes : y);
    if (job->pack != NULL) map_dense(job->pack, count, bytes, y, &lutra_no_params);
  }
}

void lutra_run_packed(const struct lutra_operator* op, const struct lutra_packed_rows* packed, const struct lutra_step* step, pthreadpool_t threadpool) {
  const struct job job = {packed, step, unpack_kernel(&op->target, packed->datatypes[0]), pack_kernel(&op->target, packed->datatypes[1]), op->addresses[0], op->addresses[1], divide_up(packed->channels, piece_length)};
  lutra_parallelize(threadpool, run_pieces, &job, packed->rows * job.pieces, 1,
                    size_min(packed->channels, piece_length) * cost_of(step->kernel));
}
