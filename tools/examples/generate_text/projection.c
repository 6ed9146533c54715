#include "tools/examples/generate_text/projection.h"

#include <stdbool.h>
#include <string.h>

static bool have_one_type(const struct matrix* a, const struct matrix* b) {
  return a->datatype == b->datatype &&
         (a->datatype != lutra_datatype_invalid || a->format == b->format);
}

static enum lutra_status create_operator(const struct matrix* m, pthreadpool_t pool,
                                         lutra_operator_t* op) {
  struct lutra_layer layer = {.input_datatype = lutra_datatype_fp32,
                              .output_datatype = lutra_datatype_fp32};
  const size_t size = m->outputs * row_size(m);
  lutra_weights_t weights;
  if (m->datatype == lutra_datatype_invalid) {
    TRY(lutra_pack_block_weights(m->format, m->outputs, m->inputs, m->data, size, 0, pool,
                                 &weights));
    layer.quantize_input = lutra_quantize_input_blocks;
  } else {
    TRY(lutra_pack_weights(m->datatype, m->outputs, m->inputs, m->data, size, NULL, 0, pool,
                           &weights));
  }
  const enum lutra_status status = lutra_create_fully_connected_nc(weights, &layer, 0, op);
  // They last as long as the operator.
  lutra_delete_weights(weights);
  return status;
}

// One operator for the rows of all the matrices, of which there are `outputs`.
static enum lutra_status create_part(const struct matrix* matrices, size_t count, size_t outputs,
                                     pthreadpool_t pool, lutra_operator_t* op) {
  if (count == 1) return create_operator(matrices, pool, op);
  const size_t size = row_size(matrices);
  char* rows = malloc(outputs * size);
  if (rows == NULL) return lutra_status_out_of_memory;
  for (size_t i = 0, row = 0; i < count; row += matrices[i++].outputs)
    memcpy(rows + row * size, matrices[i].data, matrices[i].outputs * size);
  const struct matrix joined = {matrices->datatype, matrices->format, outputs, matrices->inputs,
                                rows};
  const enum lutra_status status = create_operator(&joined, pool, op);
  free(rows);
  return status;
}

enum lutra_status create_projection(struct projection* p, const struct matrix* matrices,
                                    size_t count, pthreadpool_t pool) {
  p->inputs = matrices->inputs;
  for (size_t first = 0, end = 0; first < count; first = end) {
    size_t outputs = 0;
    do outputs += matrices[end++].outputs;
    while (end < count && have_one_type(&matrices[first], &matrices[end]));
    TRY(create_part(&matrices[first], end - first, outputs, pool, &p->parts[p->part_count].op));
    p->parts[p->part_count++].first_output = p->outputs;
    p->outputs += outputs;
  }
  return lutra_status_success;
}

void destroy_projection(const struct projection* p) {
  for (size_t i = 0; i < p->part_count; i++) lutra_delete_operator(p->parts[i].op);
}

enum lutra_status project(struct projection* p, struct runner* runner, size_t rows,
                          const float* input, const float* residual, float* output) {
  for (size_t i = 0; i < p->part_count; i++) {
    lutra_operator_t op = p->parts[i].op;
    if (rows != p->rows) {
      size_t size;
      TRY(lutra_reshape_fully_connected_nc(op, rows, p->inputs, p->outputs, &size, runner->pool));
      TRY(reserve_workspace(runner, size));
    }
    const size_t first = p->parts[i].first_output;
    TRY(lutra_setup_fully_connected_nc(op, runner->workspace, input,
                                       residual == NULL ? NULL : residual + first, output + first));
    TRY(lutra_run_operator(op, runner->pool));
  }
  p->rows = rows;
  return lutra_status_success;
}
