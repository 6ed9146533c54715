// A new user's program, in what C99 and C++ share. With WITH_XNNPACK it also runs one of XNNPACK's
// operators, on the same pool. With STANDALONE it has no pool.
#include <lutra.h>
#include <stdio.h>

#ifdef WITH_XNNPACK
#include <xnnpack.h>

static int negate_with_xnnpack(size_t n, float* x, pthreadpool_t pool) {
  xnn_operator_t op = NULL;
  const int failed = xnn_initialize(NULL) || xnn_create_negate_nc_f32(1, 1, 1, 0, &op) ||
                     xnn_setup_negate_nc_f32(op, n, x, x, pool) || xnn_run_operator(op, pool);
  xnn_delete_operator(op);
  return failed;
}
#endif

enum { n = 100000 };
// XNNPACK reads past the end.
static float x[n + 16];

int main(void) {
  const size_t shape[] = {n};
#ifdef STANDALONE
  pthreadpool_t pool = NULL;
#else
  pthreadpool_t pool = pthreadpool_create(2);
#endif
  for (size_t i = 0; i < n; i++) x[i] = -(float)i;
#ifdef WITH_XNNPACK
  if (negate_with_xnnpack(n, x, pool) || x[7] != 7) return 2;
#endif
  if (lutra_run_unary_elementwise_nc(lutra_unary_abs, lutra_datatype_fp32, lutra_datatype_fp32,
                                     NULL, NULL, NULL, 0, 1, n, n, n, pool, x, x) ||
      lutra_run_sort_nd(lutra_datatype_fp32, lutra_order_descending, 0, 1, shape, 0, x, x, pool)) {
    puts(lutra_last_error());
    return 1;
  }
#ifndef STANDALONE
  pthreadpool_destroy(pool);
#endif
  return x[0] == n - 1 && x[n - 1] == 0 ? 0 : 1;
}
