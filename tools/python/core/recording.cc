// For the benchmarks, which time operators that are set up without the calls that set them up.
#include <utility>

#include "families.h"
#include "job.h"

namespace lutra {
namespace {

struct Recording {
  Recording() = default;
  Recording(const Recording&) = delete;
  Recording(Recording&&) = default;

  std::vector<std::unique_ptr<Job>> jobs;
};

thread_local Recording* current_recording = nullptr;

Recording record(nb::handle function) {
  struct Restorer {
    Recording* outer;
    ~Restorer() { current_recording = outer; }
  };
  Recording recording;
  const Restorer restorer = {std::exchange(current_recording, &recording)};
  function();
  return recording;
}

void replay(const Recording& recording, size_t times) {
  for (size_t i = 0; i < times; i++) {
    for (const auto& job : recording.jobs) check(job->run());
  }
}

nb::list calls_of(const Recording& recording) {
  nb::list calls;
  for (const auto& job : recording.jobs) {
    job->for_each([&](lutra_operator_t op) {
      calls.append(nb::make_tuple(reinterpret_cast<uintptr_t>(&lutra_run_operator),
                                  reinterpret_cast<uintptr_t>(op),
                                  reinterpret_cast<uintptr_t>(job->pool)));
      return lutra_status_success;
    });
  }
  return calls;
}

}  // namespace

void offer_to_recording(std::unique_ptr<Job>& job) {
  if (current_recording != nullptr) current_recording->jobs.push_back(std::move(job));
}

void define_recording(nb::module_& module) {
  nb::class_<Recording>(module, "Recording")
      .def("__call__", replay, nb::arg("times") = 1,
           "Runs the operators again, on the same memory.")
      .def("calls", calls_of, "The addresses of lutra_run_operator and its arguments, for each.");
  module.def("record", record, "Calls the function, and keeps the operators that it runs.");
}

}  // namespace lutra
