// The loops that Python is too slow for: one that repeats calls, and those that only move bytes.
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __x86_64__
#define FOR_EACH_WIDTH __attribute__((target_clones("avx512f", "avx2", "default")))
#else
#define FOR_EACH_WIDTH
#endif

// A function of up to five pointers or integers, which returns 0 on success. The ABIs of x86-64 and
// AArch64 pass these in registers, so one that takes fewer ignores the rest.
struct call {
  int (*function)(void*, void*, void*, void*, void*);
  void* arguments[5];
};

int repeat_calls(const struct call* calls, size_t count, size_t repeats) {
  for (size_t done = 0; done < repeats; done++) {
    for (const struct call* call = calls; call != calls + count; call++) {
      void* const* arguments = call->arguments;
      const int status =
          call->function(arguments[0], arguments[1], arguments[2], arguments[3], arguments[4]);
      if (status != 0) return status;
    }
  }
  return 0;
}

int copy_bytes(void* to, const void* from, size_t size) {
  memcpy(to, from, size);
  return 0;
}

// A block is 256 bytes: enough that the loops around it cost nothing.
enum { block_words = 32, line_words = 8, prefetch_words = 256 };

// A tensor, and how many of its blocks each turn of move_bytes reads or writes.
struct stream {
  uint64_t* data;
  size_t blocks;
  // NULL, or a second input of the same size. Reading the two side by side is faster than in turns.
  const uint64_t* twin;
};

static inline void prefetch_block(const uint64_t* block) {
  for (size_t i = 0; i < block_words; i += line_words)
    __builtin_prefetch(block + prefetch_words + i);
}

static inline void mix_block(uint64_t* restrict mixed, const uint64_t* block, size_t prefetches) {
  if (prefetches) prefetch_block(block);
  for (size_t i = 0; i < block_words; i++) mixed[i] ^= block[i];
}

// The streams are `inputs` inputs, and then the output. Its first block is written once more at the
// end, so that the compiler keeps the reads of a pass that writes nothing else.
FOR_EACH_WIDTH int move_bytes(const struct stream* streams, size_t inputs, size_t turns,
                              size_t prefetches) {
  uint64_t mixed[block_words] = {0};
  const struct stream* output = streams + inputs;
  for (size_t turn = 0; turn < turns; turn++) {
    for (const struct stream* input = streams; input != output; input++) {
      const size_t words = input->blocks * block_words;
      for (size_t at = turn * words; at != (turn + 1) * words; at += block_words) {
        mix_block(mixed, input->data + at, prefetches);
        if (input->twin != NULL) mix_block(mixed, input->twin + at, prefetches);
      }
    }
    uint64_t* to = output->data + turn * output->blocks * block_words;
    for (size_t left = output->blocks; left != 0; left--, to += block_words) {
      if (prefetches) prefetch_block(to);
      for (size_t i = 0; i < block_words; i++) to[i] = mixed[i];
    }
  }
  for (size_t i = 0; i < block_words; i++) output->data[i] = mixed[i];
  return 0;
}

// Where all three tensors have one size, a line of each in turn is faster than a block of each.
FOR_EACH_WIDTH int merge_bytes(const uint64_t* restrict a, const uint64_t* restrict b,
                               uint64_t* restrict y, size_t size, size_t prefetches) {
  for (size_t lines = size / sizeof *y / line_words; lines != 0; lines--) {
    if (prefetches) {
      __builtin_prefetch(a + prefetch_words);
      __builtin_prefetch(b + prefetch_words);
      __builtin_prefetch(y + prefetch_words);
    }
    for (size_t i = 0; i < line_words; i++) *y++ = *a++ ^ *b++;
  }
  return 0;
}

// Reads the four quarters side by side, which is how one core gets the most from memory.
FOR_EACH_WIDTH int read_four_streams(const uint64_t* data, size_t size, uint64_t* result,
                                     size_t prefetches) {
  const size_t quarter = size / sizeof *data / line_words / 4 * line_words;
  uint64_t mixed[line_words] = {0};
  for (const uint64_t* line = data; line != data + quarter; line += line_words) {
    for (size_t stream = 0; prefetches && stream < 4; stream++)
      __builtin_prefetch(line + stream * quarter + prefetch_words / 2);
    for (size_t i = 0; i < line_words; i++)
      mixed[i] ^= line[i] ^ line[quarter + i] ^ line[2 * quarter + i] ^ line[3 * quarter + i];
  }
  for (size_t i = 0; i < line_words; i++) result[i] = mixed[i];
  return 0;
}
