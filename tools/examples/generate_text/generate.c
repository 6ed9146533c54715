// Continues a text with a language model. It reads the prompt's tokens from standard input, and
// prints a token on each line. tools/generate_text runs it, and turns text into tokens and back.
#include <stdio.h>
#include <stdlib.h>

#include "tools/cli/die.h"
#include "tools/examples/generate_text/decoder.h"

// 24 of the 31 random bits, so that the float is exact and below 1.
static float draw(void) { return (float)(lrand48() >> 7) * 0x1p-24f; }

int main(int argc, char** argv) {
  if (argc != 6) die("usage: generate MODEL_FOLDER MOST_TOKENS END_TOKEN TEMPERATURE SEED");
  const struct model model = load_model(argv[1]);
  const long most_tokens = atol(argv[2]), end_token = atol(argv[3]);
  const struct lutra_sampling sampling = {
      .temperature = strtof(argv[4], NULL), .top_k = 50, .top_p = 0.9f};
  srand48(atol(argv[5]));

  const struct tensor prompt = read_prompt(&model);
  with_lutra.create(&model, &sampling);
  struct decoder decoder = create_decoder(&model, &with_lutra);

  // The prefill takes the prompt's tokens together. Decoding then takes one at a time.
  feed(&decoder, prompt.data, tensor_elements(&prompt));
  for (long made = 1;; made++) {
    const int32_t token = with_lutra.sample(decoder.logits, draw());
    if (printf("%d\n", token) < 0 || fflush(stdout) != 0) die("cannot print");
    if (token == end_token || made >= most_tokens || decoder.length == model.context) break;
    feed(&decoder, &token, 1);
  }

  destroy_decoder(&decoder);
  with_lutra.destroy();
  free(prompt.data);
  return 0;
}
