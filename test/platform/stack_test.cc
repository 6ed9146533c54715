// How much stack a call takes, and that it cannot step over a guard page.
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "test/support/fused_reference.h"
#include "test/support/pretend_pool.h"
#include "test/support/targets.h"
#include "test/support/workloads.h"

namespace lutra::test {
namespace {

constexpr size_t kPromised = 32 << 10, kWatched = 128 << 10, kWhole = 1 << 20;
constexpr char kPaint = 0x5A;

// A stack whose pages are locked until they are touched, so that the order of the touches shows.
struct Watch {
  const std::function<lutra_status()>* call;
  size_t page, shift;
  char* lowest_open;
  size_t depth;
  bool has_skipped;
  lutra_status status;
} watch;

void OpenPages(int, siginfo_t* fault, void*) {
  char* address = static_cast<char*>(fault->si_addr);
  if (address >= watch.lowest_open || address < watch.lowest_open - kWatched) std::abort();
  const size_t pages = (watch.lowest_open - 1 - address) / watch.page + 1;
  watch.has_skipped |= pages > 1;
  watch.lowest_open -= pages * watch.page;
  mprotect(watch.lowest_open, pages * watch.page, PROT_READ | PROT_WRITE);
}

void* CallWatched(void*) {
  static char signal_stack[1 << 17];
  stack_t alternate = {};
  alternate.ss_sp = signal_stack;
  alternate.ss_size = sizeof signal_stack;
  sigaltstack(&alternate, nullptr);

  char* top = static_cast<char*>(__builtin_alloca(watch.shift + 16));
  *static_cast<volatile char*>(top) = 0;
  // The calls just below need a little room.
  watch.lowest_open = top - 512 - reinterpret_cast<uintptr_t>(top - 512) % watch.page;
  char* const bottom = watch.lowest_open - kWatched;
  // A call that fits cannot step over a larger page, such as Hexagon's under QEMU.
  if (watch.page <= kPromised) mprotect(bottom, kWatched, PROT_NONE);
  watch.status = (*watch.call)();
  mprotect(bottom, kWatched, PROT_READ | PROT_WRITE);

  static const std::string paint(64, kPaint);
  watch.depth = 2 * kPromised;
  while (std::memcmp(top - watch.depth, paint.data(), paint.size()) == 0)
    watch.depth -= paint.size();
  return nullptr;
}

class StackTest : public testing::Test {
 protected:
  StackTest() {
    struct sigaction action = {};
    action.sa_sigaction = OpenPages;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    sigaction(SIGSEGV, &action, &before_);
  }
  ~StackTest() override {
    sigaction(SIGSEGV, &before_, nullptr);
    munmap(stack_, kWhole);
  }

  // The depth includes the few frames of the test that lead to the library.
  void ExpectFits(const std::string& name, const std::function<lutra_status()>& call) {
    // The first call also binds the C library's functions and makes the inputs.
    ASSERT_TRUE(Succeeds(call())) << name;
    // Each call meets the pages' edges at another place.
    watch = {&call,
             static_cast<size_t>(sysconf(_SC_PAGESIZE)),
             calls_++ * 1584 % 4096,
             nullptr,
             0,
             false,
             {}};
    std::memset(stack_ + kWhole - kWatched, kPaint, kWatched);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    ASSERT_EQ(pthread_attr_setstack(&attributes, stack_, kWhole), 0);
    pthread_t thread;
    ASSERT_EQ(pthread_create(&thread, &attributes, CallWatched, nullptr), 0);
    pthread_join(thread, nullptr);
    pthread_attr_destroy(&attributes);
    EXPECT_EQ(watch.status, lutra_status_success) << name;
    EXPECT_FALSE(watch.has_skipped) << name << " stepped over a page";
    EXPECT_LE(watch.depth, kPromised) << name;
  }

 private:
  char* const stack_ = static_cast<char*>(
      mmap(nullptr, kWhole, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  struct sigaction before_ = {};
  size_t calls_ = 0;
};

TEST_F(StackTest, HoldsEveryWorkload) {
  for (const lutra_isa_id isa : RunnableIsas()) {
    const TargetScope scope(isa);
    for (const Workload& workload : Workloads()) {
      Bytes output;
      for (const size_t threads : {1, 3}) {
        ExpectFits(workload.name + " on " + lutra_isa_names[isa],
                   [&] { return workload.run(Mode::kEager, PretendPool(threads), &output); });
      }
    }
  }
}

TEST_F(StackTest, HoldsEveryEagerElementwiseCall) {
  Bytes x(size_t{8} * 1000, 1), y(x.size());
  for (const lutra_isa_id isa : RunnableIsas()) {
    const TargetScope scope(isa);
    const std::string on = std::string(" on ") + lutra_isa_names[isa];
    for (const Unary& unary : Thinned(SupportedUnaries(), 3))
      ExpectFits(NameOf(unary) + on, [&] {
        return test::Run(unary, Mode::kEager, {100, 3, 5, 7}, nullptr, x.data(), y.data());
      });
    for (const Binary& binary : SupportedBinaries()) {
      for (const Shape& b : {Shape{3}, Shape{100, 1, 1}, Shape{1}})
        ExpectFits(NameOf(binary) + on, [&] {
          return test::Run(binary, Mode::kEager, {100, 3, 3}, b, nullptr, x.data(), x.data(),
                           y.data());
        });
    }
  }
}

TEST_F(StackTest, HoldsEagerFusedGraphs) {
  const size_t shape[] = {30, 30}, transposed[] = {1, 30};
  const Bytes x(size_t{8} * 30 * 30, 1);
  std::vector<Bytes> y(LUTRA_FUSED_MAX_OUTPUTS, x);
  const std::vector<const void*> inputs(LUTRA_FUSED_MAX_INPUTS, x.data());
  std::vector<void*> outputs(y.size());
  std::transform(y.begin(), y.end(), outputs.begin(), [](Bytes& bytes) { return bytes.data(); });
  for (uint64_t seed = 0; seed < (IsEmulated() ? 30 : 200); seed++) {
    Random random(seed);
    const Graph graph = RandomGraph(random);
    const std::vector<lutra_layout> layouts(inputs.size(),
                                            {2, shape, seed % 2 ? transposed : nullptr});
    ExpectFits("graph " + std::to_string(seed), [&] {
      return lutra_run_fused_elementwise_nd(
          graph.inputs.size(), graph.inputs.data(), graph.steps.size(), graph.steps.data(),
          graph.outputs.size(), graph.outputs.data(), 0, layouts.data(), nullptr, inputs.data(),
          outputs.data(), PretendPool(3));
    });
  }
}

}  // namespace
}  // namespace lutra::test
