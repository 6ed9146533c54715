// ExecuTorch's threads, as Lutra takes them.
#pragma once

#include <executorch/runtime/core/function_ref.h>
#include <lutra.h>

namespace lutra_executorch {

// The threads that there are when it is made. ExecuTorch's pool may be resized between calls.
class Threads {
 public:
  Threads();
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;

  size_t count() const { return host_.count; }

  // NULL if only the calling thread is to work.
  pthreadpool_t pool() const;

 private:
  lutra_host_threads host_;
};

// Splits the items among the threads, and calls `work` on ranges of at least `grain` items.
void parallelize(size_t items, size_t grain,
                 executorch::runtime::FunctionRef<void(size_t begin, size_t end)> work);

}  // namespace lutra_executorch
