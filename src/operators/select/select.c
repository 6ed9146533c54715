// The public calls of select.
#include "src/operators/select/select.h"

#include "src/operators/elementwise/elementwise.h"

static const struct lutra_tensor_role roles[] = {{.name = "condition"},
                                                 {.name = "a"},
                                                 {.name = "b"},
                                                 {"output", .is_output = true, .in_place = 7}};

static const struct lutra_family family = {
    "a select", sizeof(struct lutra_single_elementwise), {4, roles, lutra_view_of_operand}};

static enum lutra_status init(struct lutra_single_elementwise* op, enum lutra_datatype datatype,
                              uint32_t flags) {
  LUTRA_RETURN_IF_ERROR(check_datatype("datatype", datatype, lutra_movable_types));
  LUTRA_RETURN_IF_ERROR(check_no_flags(flags));
  op->single.step.kernel = select_kernel(&op->elementwise.base.target, datatype);
  finish_single_step(op);
  return lutra_status_success;
}

static enum lutra_status reshape(struct lutra_elementwise* op,
                                 const struct lutra_layout layouts[3]) {
  LUTRA_RETURN_IF_ERROR(check_pointer("layouts", layouts));
  return lutra_reshape_layouts(op, layouts, NULL);
}

enum lutra_status lutra_create_select_nd(enum lutra_datatype datatype, uint32_t flags,
                                         lutra_operator_t* op_out) {
  lutra_operator_t op;
  LUTRA_RETURN_IF_ERROR(lutra_new_operator(&family, &op));
  return lutra_publish_operator(op, init((struct lutra_single_elementwise*)op, datatype, flags),
                                op_out);
}

enum lutra_status lutra_reshape_select_nd(lutra_operator_t op, const struct lutra_layout layouts[3],
                                          pthreadpool_t threadpool) {
  (void)threadpool;
  LUTRA_RETURN_IF_ERROR(lutra_check_family(op, &family));
  return reshape((struct lutra_elementwise*)op, layouts);
}

enum lutra_status lutra_setup_select_nd(lutra_operator_t op, const void* condition, const void* a,
                                        const void* b, void* output) {
  return lutra_setup_operator(op, &family, (const void* const[]){condition, a, b, output});
}

enum lutra_status lutra_run_select_nd(enum lutra_datatype datatype, uint32_t flags,
                                      const struct lutra_layout layouts[3], const void* condition,
                                      const void* a, const void* b, void* output,
                                      pthreadpool_t threadpool) {
  struct lutra_single_elementwise op;
  LUTRA_RETURN_IF_ERROR(begin_operator(&op.elementwise.base, &family));
  LUTRA_RETURN_IF_ERROR(init(&op, datatype, flags));
  LUTRA_RETURN_IF_ERROR(reshape(&op.elementwise, layouts));
  return lutra_run_once(&op.elementwise.base, (const void*[]){condition, a, b, output}, threadpool);
}
