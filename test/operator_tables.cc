// Prints the tables of docs/operators.md that come from the library itself.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <string>
#include <vector>

#include "test/support/binary_reference.h"

extern "C" {
#include "microkernels/binary/kernels.h"
#include "microkernels/unary/kernels.h"
}

namespace lutra::test {
namespace {

constexpr lutra_quantization_params kCodes = {0, 1, 0, 0};

// Operators that have the same datatypes share a row.
class DatatypeTable {
 public:
  void Add(const std::string& name,
           const std::function<lutra_status(lutra_datatype, lutra_operator_t*)>& create) {
    std::string types;
    for (const lutra_datatype type :
         {kFp32, kFp16, kBf16, kInt32, lutra_datatype_int64, kQint8, kQuint8, kQint16, kBool}) {
      lutra_operator_t op = nullptr;
      if (create(type, &op) == lutra_status_success)
        types += (types.empty() ? "" : ", ") + std::string(lutra_datatype_name(type));
      lutra_delete_operator(op);
    }
    const auto row = std::find_if(rows_.begin(), rows_.end(),
                                  [&](const auto& each) { return each.second == types; });
    if (row == rows_.end()) {
      rows_.emplace_back(name, types);
    } else {
      row->first += ", " + name;
    }
  }

  void Print(const char* kind) const {
    std::printf("| %s operators | Input datatypes |\n|---|---|\n", kind);
    for (const auto& [names, types] : rows_)
      std::printf("| %s | %s |\n", names.c_str(), types.c_str());
    std::puts("");
  }

 private:
  std::vector<std::pair<std::string, std::string>> rows_;
};

void PrintBound(const char* name, const lutra_accuracy* bound, bool is_binary) {
  if (bound == nullptr) return;
  std::printf("| %s | %g | %.9g", name, bound->ulps, bound->worst[0]);
  if (is_binary) std::printf(" and %.9g", bound->worst[1]);
  std::printf(" | ");
  if (bound->absolute != 0)
    std::printf("%.3g for x below %g ", bound->absolute, bound->absolute_below);
  std::puts("|");
}

void PrintTables() {
  DatatypeTable unaries, binaries;
  for (const lutra_unary_operator type : UnaryOperators()) {
    unaries.Add(lutra_unary_operator_name(type), [=](lutra_datatype input, lutra_operator_t* op) {
      const Unary unary =
          TypicalUnary(type, input, lutra_describe_unary(type)->gives_bool ? kBool : input);
      return lutra_create_unary_elementwise_nc(type, input, unary.output, &unary.params, &kCodes,
                                               &kCodes, 0, op);
    });
  }
  for (const lutra_binary_operator type : BinaryOperators()) {
    binaries.Add(lutra_binary_operator_name(type), [=](lutra_datatype input, lutra_operator_t* op) {
      return lutra_create_binary_elementwise_nd(type, input, &kCodes, &kCodes, &kCodes, 0, op);
    });
  }
  unaries.Print("Unary");
  binaries.Print("Binary");
  std::puts(
      "| Function | Bound in ULP | Worst input | Absolute bound instead |\n|---|---|---|---|");
  for (const lutra_unary_operator type : UnaryOperators())
    PrintBound(lutra_unary_operator_name(type), lutra_describe_unary(type)->accuracy, false);
  for (const lutra_binary_operator type : BinaryOperators())
    PrintBound(lutra_binary_operator_name(type), lutra_describe_binary(type)->accuracy, true);
  std::puts("");
}

}  // namespace
}  // namespace lutra::test

int main() { lutra::test::PrintTables(); }
