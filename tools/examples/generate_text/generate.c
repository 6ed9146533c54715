// Continues a text with a language model. It reads the model's description, the prompt's tokens and
// the tokens that end a text from standard input, and prints a token on each line.
// tools/generate_text runs it, and turns text into tokens and back.
#include <pthreadpool.h>
#include <stdbool.h>
#include <stdio.h>

#include "tools/cli/die.h"
#include "tools/examples/generate_text/decoder.h"
#include "tools/examples/generate_text/input.h"

// 24 of the 31 random bits, so that the float is exact and below 1.
static float draw(void) { return (float)(lrand48() >> 7) * 0x1p-24f; }

static int32_t sample(const struct decoder* decoder, float temperature) {
  const struct lutra_sampling sampling = {.temperature = temperature, .top_k = 50, .top_p = 0.9f};
  const size_t vocabulary = decoder->model->vocabulary;
  int32_t token;
  die_unless_success(lutra_run_sample_nc(lutra_datatype_fp32, &sampling, 0, 1, vocabulary,
                                         vocabulary, decoder->logits, &(float){draw()}, &token,
                                         NULL));
  return token;
}

static bool is_among(int32_t token, const int32_t* tokens, size_t count) {
  while (count != 0 && tokens[count - 1] != token) count--;
  return count != 0;
}

int main(int argc, char** argv) {
  if (argc != 6) die("usage: generate GGUF_FILE THREADS MOST_TOKENS TEMPERATURE SEED");
  const struct model* model = read_model(argv[1]);
  pthreadpool_t pool = pthreadpool_create(strtoul(argv[2], NULL, 10));
  const size_t most_tokens = strtoul(argv[3], NULL, 10);
  const float temperature = strtof(argv[4], NULL);
  srand48(atol(argv[5]));
  size_t prompt_length, end_count;
  int32_t* prompt = read_tokens(model, &prompt_length);
  int32_t* ends = read_tokens(model, &end_count);
  if (prompt_length == 0) die("the prompt is empty");

  struct decoder decoder;
  die_unless_success(create_decoder(&decoder, model, 1, prompt_length + most_tokens, pool));
  // The prefill takes the prompt's tokens together. Decoding then takes one at a time.
  die_unless_success(feed(&decoder, prompt, prompt_length));
  for (size_t made = 1;; made++) {
    const int32_t token = sample(&decoder, temperature);
    if (printf("%d\n", token) < 0 || fflush(stdout) != 0) die("cannot print");
    if (made >= most_tokens || is_among(token, ends, end_count)) break;
    die_unless_success(feed(&decoder, &token, 1));
  }

  destroy_decoder(&decoder);
  pthreadpool_destroy(pool);
  free(ends);
  free(prompt);
  return 0;
}
