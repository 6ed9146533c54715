// Writes one span after another past the caches. Only whole cache lines may go that way, so the
// bytes of a line that two spans share wait in a buffer.
#pragma once

#include "microkernels/movement/span.h"

#ifdef SIMD_HAS_STREAMING_STORES

struct stream {
  // The line that is being filled, how many of its bytes are, and how many of those are not the
  // stream's to write.
  char* line;
  size_t filled, skipped;
  // That line is buffer[1]. Its neighbours take the bytes that a whole-line copy writes beyond it.
  _Alignas(lutra_line_size) char buffer[3][lutra_line_size];
};

SIMD_INLINE void open_stream(struct stream* stream, char* destination) {
  stream->filled = stream->skipped = (uintptr_t)destination % lutra_line_size;
  stream->line = destination - stream->skipped;
}

SIMD_INLINE void copy_line(char* to, const char* from, bool streams) {
  SIMD_UNROLLED
  for (size_t offset = 0; offset < lutra_line_size; offset += SIMD_BYTES)
    u32_put(to + offset, u32_load(from + offset), streams);
}

SIMD_SHARED void write_part_of_line(struct stream* stream, size_t end) {
  memcpy(stream->line + stream->skipped, stream->buffer[1] + stream->skipped,
         end - stream->skipped);
  stream->skipped = 0;
}

SIMD_INLINE void close_stream(struct stream* stream) { write_part_of_line(stream, stream->filled); }

SIMD_INLINE void write_line(struct stream* stream) {
  if (rarely(stream->skipped != 0)) {
    write_part_of_line(stream, lutra_line_size);
  } else {
    copy_line(stream->line, stream->buffer[1], true);
  }
  stream->line += lutra_line_size;
}

SIMD_INLINE char* next_in_buffer(struct stream* stream) {
  return (char*)stream->buffer + lutra_line_size + stream->filled;
}

// Takes in up to a line's bytes, which have been put at next_in_buffer.
SIMD_INLINE void accept_bytes(struct stream* stream, size_t size) {
  stream->filled += size;
  if (stream->filled < lutra_line_size) return;
  write_line(stream);
  copy_line(stream->buffer[1], stream->buffer[2], false);
  stream->filled -= lutra_line_size;
}

// Ends the line that is being filled, if any, from a whole line's bytes at next_in_buffer. Returns
// how many of them that took.
SIMD_INLINE size_t finish_line(struct stream* stream) {
  write_line(stream);
  return lutra_line_size - stream->filled;
}

SIMD_INLINE void stream_copy(struct stream* stream, const char* from, size_t size,
                             ptrdiff_t ahead) {
  prefetch(from + ahead);
  if (size < lutra_line_size) {
    copy_span(next_in_buffer(stream), from, size, from, false);
    accept_bytes(stream, size);
    return;
  }
  size_t offset = 0;
  if (stream->filled != 0) {
    copy_line(next_in_buffer(stream), from, false);
    offset = finish_line(stream);
  }
  char* line = stream->line;
  for (; offset + lutra_line_size <= size; offset += lutra_line_size, line += lutra_line_size) {
    prefetch(from + offset + lutra_line_size - 1 + ahead);
    copy_line(line, from + offset, true);
  }
  stream->line = line;
  stream->filled = size - offset;
  if (offset == size) return;
  prefetch(from + size - 1 + ahead);
  copy_line(next_in_buffer(stream) - lutra_line_size, from + size - lutra_line_size, false);
}

// As fill_span.
SIMD_INLINE void stream_fill(struct stream* stream, uint64_t word, size_t size) {
  const vu32 copies = repeat_element((const char*)&word, sizeof word);
  vu32 pattern[lutra_line_size / SIMD_BYTES];
  SIMD_UNROLLED
  for (size_t i = 0; i < lutra_line_size / SIMD_BYTES; i++) pattern[i] = copies;
  copy_line(next_in_buffer(stream), (const char*)pattern, false);
  if (stream->filled + size < lutra_line_size) {
    stream->filled += size;
    return;
  }
  size -= finish_line(stream);
  char* line = stream->line;
  for (; size >= lutra_line_size; size -= lutra_line_size, line += lutra_line_size)
    copy_line(line, (const char*)pattern, true);
  stream->line = line;
  stream->filled = size;
  copy_line(stream->buffer[1], (const char*)pattern, false);
}

#endif
