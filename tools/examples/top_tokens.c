// The likeliest next tokens of a language model: topk of its logits, and a softmax over those.
#include <lutra.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tools/cli/die.h"
#include "tools/cli/npy.h"

enum { k = 5 };

int main(int argc, char** argv) {
  const struct tensor logits =
      npy_read(argc > 1 ? argv[1] : "tools/examples/logits.npy", lutra_datatype_fp32);
  const size_t vocabulary = tensor_elements(&logits);

  // Once for the model. Only k and the shape decide the workspace.
  lutra_operator_t topk;
  size_t workspace_size;
  die_unless_success(lutra_create_topk_nd(lutra_datatype_fp32, lutra_datatype_int32,
                                          lutra_order_descending, 0, &topk));
  die_unless_success(lutra_reshape_topk_nd(topk, 1, &vocabulary, -1, k, &workspace_size, NULL));
  void* workspace = allocate_or_die(workspace_size);
  float values[k];
  int32_t tokens[k];
  die_unless_success(lutra_setup_topk_nd(topk, workspace, logits.data, values, tokens));

  // Once for each token.
  die_unless_success(lutra_run_operator(topk, NULL));

  float total = 0;
  for (int i = 0; i < k; i++) total += expf(values[i] - values[0]);
  printf("the %d likeliest of %zu tokens, with %zu bytes of workspace:\n", k, vocabulary,
         workspace_size);
  for (int i = 0; i < k; i++) {
    printf("token %5d  logit %8.3f  share %4.1f%%\n", tokens[i], values[i],
           100 * expf(values[i] - values[0]) / total);
  }

  lutra_delete_operator(topk);
  free(workspace);
  free(logits.data);
  return 0;
}
