// Serves --time, --digest and the benchmark. It reads the model's description from standard input,
// and prints the ISA. Then it takes requests, each of which has:
// - how many tokens to feed at a time, or 0 to stop;
// - how many of the earlier tokens to keep;
// - the new tokens, as [calls, sequences, tokens at a time].
// It answers with the seconds taken as a double, and then the last logits as floats.
#include <pthreadpool.h>
#include <stdio.h>
#include <time.h>

#include "tools/cli/die.h"
#include "tools/examples/generate_text/decoder.h"
#include "tools/examples/generate_text/input.h"

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static void serve(struct decoder* d, size_t at_a_time) {
  const size_t kept = read_number(), in_a_call = d->sequences * at_a_time;
  size_t count;
  int32_t* tokens = read_tokens(d->model, &count);
  if (kept > (size_t)d->lengths[0] || count % in_a_call != 0 ||
      count / d->sequences > d->context - kept)
    die("the request does not fit the batch or the context");
  for (size_t i = 0; i < d->sequences; i++) d->lengths[i] = (int32_t)kept;

  const double start = now();
  for (size_t i = 0; i < count; i += in_a_call) die_unless_success(feed(d, tokens + i, at_a_time));
  const double seconds = now() - start;

  const size_t logits = d->sequences * d->model->vocabulary;
  if (fwrite(&seconds, sizeof seconds, 1, stdout) != 1 ||
      fwrite(d->logits, sizeof(float), logits, stdout) != logits || fflush(stdout) != 0)
    die("cannot print");
  free(tokens);
}

int main(int argc, char** argv) {
  if (argc != 5) die("usage: measure GGUF_FILE THREADS SEQUENCES CONTEXT");
  pthreadpool_t pool = pthreadpool_create(strtoul(argv[2], NULL, 10));
  struct decoder decoder;
  die_unless_success(create_decoder(&decoder, read_model(argv[1]), strtoul(argv[3], NULL, 10),
                                    strtoul(argv[4], NULL, 10), pool));
  if (puts(lutra_isa()) < 0 || fflush(stdout) != 0) die("cannot print");
  for (size_t at_a_time; (at_a_time = read_number()) != 0;) serve(&decoder, at_a_time);
  destroy_decoder(&decoder);
  pthreadpool_destroy(pool);
  return 0;
}
