#include "test/support/workloads.h"

namespace lutra::test {

std::vector<Workload> Workloads() {
  std::vector<Workload> all;
  for (const auto& [name, make] : workloads::Family::All()) {
    for (Workload& workload : make()) all.push_back(std::move(workload));
  }
  EXPECT_FALSE(all.empty()) << "this suite does not link //test/workloads";
  return all;
}

namespace workloads {

const void* Input() {
  static const Bytes input = Pack(kFp32, Expand(Random(1).Elements(kFp32, kElements / 2),
                                                {kElements / 2}, {16, kElements / 2}));
  return input.data();
}

Workload Make(const std::string& name, Allocations allocations,
              const std::function<lutra_status(Mode, pthreadpool_t, uint8_t* output)>& job,
              size_t output_size) {
  return {name, allocations, [=](Mode mode, pthreadpool_t pool, Bytes* output) {
            output->assign(output_size, 0);
            return job(mode, pool, output->data());
          }};
}

lutra_status InTurn(std::initializer_list<std::function<lutra_status(lutra_operator_t*)>> calls,
                    pthreadpool_t pool) {
  lutra_operator_t op = nullptr;
  lutra_status status = lutra_status_success;
  for (const auto& call : calls) status = status ? status : call(&op);
  if (!status) status = lutra_run_operator(op, pool);
  lutra_delete_operator(op);
  return status;
}

}  // namespace workloads
}  // namespace lutra::test
