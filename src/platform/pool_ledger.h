// The account of the time that pools have saved and lost, which decides when they rest. Times are
// in nanoseconds. Threads may overwrite each other's entries, which only changes when a rest comes.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct lutra_pool_ledger {
  _Atomic int64_t balance, end_of_rest;
};

enum {
  // A few time slices. No more is carried forward as savings, nor counted as a loss.
  lutra_most_balance = 12000000,
  // A job seems to save much if the caller lost its core during it, so no more than this counts.
  lutra_most_saved = 200000,
  // Waking the workers may cost this much, which the next jobs repay.
  lutra_forgiven_loss = 300000,
  // A rest is this many times as long as the loss, so losses are a small part of the whole time.
  lutra_rest_per_loss = 32,
};

static inline bool is_resting(struct lutra_pool_ledger* ledger, int64_t now) {
  return now < atomic_load_explicit(&ledger->end_of_rest, memory_order_relaxed);
}

// Whether the tasks that are left would take the caller longer than a wait for a core does.
static inline bool is_long_job(int64_t elapsed, size_t done, size_t count) {
  return count - done > 1 && elapsed / (int64_t)done > lutra_most_balance / (int64_t)(count - done);
}

// `saved` is negative if the job took longer than it would have on the caller. Returns whether
// a rest begins.
static inline bool record_job(struct lutra_pool_ledger* ledger, int64_t saved, int64_t now) {
  if (saved > lutra_most_saved) saved = lutra_most_saved;
  int64_t balance = atomic_load_explicit(&ledger->balance, memory_order_relaxed) + saved;
  if (balance > lutra_most_balance) balance = lutra_most_balance;
  const bool rests = balance < -lutra_forgiven_loss;
  if (rests) {
    const int64_t loss = balance < -lutra_most_balance ? lutra_most_balance : -balance;
    atomic_store_explicit(&ledger->end_of_rest, now + lutra_rest_per_loss * loss,
                          memory_order_relaxed);
    balance = 0;
  }
  atomic_store_explicit(&ledger->balance, balance, memory_order_relaxed);
  return rests;
}
