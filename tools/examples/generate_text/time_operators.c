// Times all that the model does between its matmuls, with Lutra and in plain C.
//
// The two take turns at the same step of the real model, so each call meets the caches as the
// matmuls leave them. Each call in the step counts with its least time over the turns.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "tools/cli/die.h"
#include "tools/examples/generate_text/decoder.h"
#include "tools/examples/generate_text/in_plain_c.h"

// A turn at the prefill takes about a second, and one at decoding a twentieth of that.
enum { prefill_turns = 4, decode_turns = 20, max_calls = 4096 };

// Decoding is timed again in a text of this length, since only its softmax grows with that.
enum { longer_text = 4 * max_step_tokens };

// Far above what the order of a sum changes, and far below what a wrong operator does.
static const float logit_tolerance = 0.01f;

enum part { reshaping, embedding, norms, rope, caching, attention, gating, sampling, part_count };

static const char* const part_names[part_count] = {
    [reshaping] = "reshape", [embedding] = "embedding",     [norms] = "add and RMS norm",
    [rope] = "RoPE",         [caching] = "cache",           [attention] = "softmax",
    [gating] = "SwiGLU",     [sampling] = "greedy sampling"};

struct contender {
  const struct operators* operators;
  size_t call_count;
  struct call {
    enum part part;
    double least;
  } calls[max_calls];
  double least_step;
};

static struct contender* current;

// In microseconds.
static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static void keep_least(double* least, double time) {
  if (*least == 0 || time < *least) *least = time;
}

static void record(enum part part, double start) {
  const double time = now() - start;
  if (current->call_count == max_calls) die("a step makes more than %d calls", max_calls);
  struct call* call = &current->calls[current->call_count++];
  call->part = part;
  keep_least(&call->least, time);
}

static void reshape(size_t tokens, size_t length) {
  const double start = now();
  current->operators->reshape(tokens, length);
  record(reshaping, start);
}

static void embed(const int32_t* tokens, float* rows) {
  const double start = now();
  current->operators->embed(tokens, rows);
  record(embedding, start);
}

static void add_and_normalize(float* stream, const float* update, const float* weight,
                              float* output) {
  const double start = now();
  current->operators->add_and_normalize(stream, update, weight, output);
  record(norms, start);
}

static void rotate(float* queries, float* keys, const float* cosines, const float* sines) {
  const double start = now();
  current->operators->rotate(queries, keys, cosines, sines);
  record(rope, start);
}

static void append(const float* rows, float* end) {
  const double start = now();
  current->operators->append(rows, end);
  record(caching, start);
}

static void softmax(const float* scores, float* shares) {
  const double start = now();
  current->operators->softmax(scores, shares);
  record(attention, start);
}

static void swiglu(float* gate, const float* up) {
  const double start = now();
  current->operators->swiglu(gate, up);
  record(gating, start);
}

static int32_t sample(const float* logits, float draw) {
  const double start = now();
  const int32_t token = current->operators->sample(logits, draw);
  record(sampling, start);
  return token;
}

static const struct operators timed = {
    NULL, reshape, embed, add_and_normalize, rotate, append, softmax, swiglu, sample, NULL};

static void take_turn(struct contender* contender, struct decoder* decoder, size_t length,
                      const int32_t* tokens, size_t count) {
  current = contender;
  contender->call_count = 0;
  decoder->length = length;
  const double start = now();
  feed(decoder, tokens, count);
  timed.sample(decoder->logits, 0);
  keep_least(&contender->least_step, now() - start);
}

// part_count stands for them all.
static double time_of(const struct contender* contender, enum part part) {
  double total = 0;
  for (size_t i = 0; i < contender->call_count; i++) {
    if (part == part_count || contender->calls[i].part == part) total += contender->calls[i].least;
  }
  return total;
}

static void print_row(const char* name, double plain, double lutra) {
  printf("  %-22s %10.1f %10.1f %7.2fx\n", name, plain, lutra, plain / lutra);
}

// Times the step that adds these tokens to the decoder's text.
static void compare(struct decoder* decoder, const int32_t* tokens, size_t count, int turns) {
  static struct contender plain, lutra;
  plain = (struct contender){.operators = &in_plain_c};
  lutra = (struct contender){.operators = &with_lutra};
  const size_t length = decoder->length, vocabulary = decoder->model->vocabulary;
  float* plain_logits = allocate_or_die(vocabulary * sizeof(float));
  decoder->operators = &timed;
  for (int turn = 0; turn < turns; turn++) {
    take_turn(&plain, decoder, length, tokens, count);
    memcpy(plain_logits, decoder->logits, vocabulary * sizeof(float));
    take_turn(&lutra, decoder, length, tokens, count);
    for (size_t i = 0; i < vocabulary; i++) {
      if (!(fabsf(plain_logits[i] - decoder->logits[i]) <= logit_tolerance))
        die("logit %zu is %g in plain C, but %g", i, plain_logits[i], decoder->logits[i]);
    }
  }
  free(plain_logits);

  printf("  %-22s %10s %10s %8s\n", "microseconds", "plain C", "Lutra", "speedup");
  for (int part = 0; part < part_count; part++)
    print_row(part_names[part], time_of(&plain, part), time_of(&lutra, part));
  print_row("between the matmuls", time_of(&plain, part_count), time_of(&lutra, part_count));
  print_row("with the matmuls", plain.least_step, lutra.least_step);
}

int main(int argc, char** argv) {
  if (argc != 2) die("usage: time_operators MODEL_FOLDER");
  const struct model model = load_model(argv[1]);
  if (model.context <= longer_text) die("the model's context is too short");
  const struct tensor prompt = read_prompt(&model);
  // Any prompt is cut or repeated to one length, so that the figures can be compared.
  int32_t tokens[longer_text + 1];
  for (size_t i = 0; i <= longer_text; i++)
    tokens[i] = ((const int32_t*)prompt.data)[i % tensor_elements(&prompt)];
  free(prompt.data);

  const struct lutra_sampling greedy = {.temperature = 0, .top_p = 1};
  in_plain_c.create(&model, &greedy);
  with_lutra.create(&model, &greedy);
  struct decoder decoder = create_decoder(&model, &with_lutra);
  printf("prefill of %d tokens, on one thread with %s\n", max_step_tokens, lutra_isa());
  compare(&decoder, tokens, max_step_tokens, prefill_turns);
  printf("decoding a token after %zu\n", decoder.length);
  compare(&decoder, tokens + decoder.length, 1, decode_turns);
  decoder.operators = &with_lutra;
  feed(&decoder, tokens + decoder.length, longer_text - decoder.length);
  printf("decoding a token after %zu\n", decoder.length);
  compare(&decoder, tokens + decoder.length, 1, decode_turns);
  destroy_decoder(&decoder);
  with_lutra.destroy();
  in_plain_c.destroy();
  return 0;
}
