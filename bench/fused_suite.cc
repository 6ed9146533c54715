// Chains as one fused operator, and as each library's separate operators.
#include <cmath>
#include <cstdio>

#include "bench/arena.h"
#include "bench/suites.h"
#include "bench/timing.h"
#include "test/support/fused_reference.h"

namespace lutra::bench {
namespace {

using test::Graph;
using test::kBf16;
using test::kFp32;
using test::kQint8;
using test::kQuint8;

struct Chain {
  std::string name;
  Graph graph;
  size_t width;
  // The inputs that are one row. The others are the arena's a and b, in that order.
  std::vector<bool> is_row;
};

std::vector<Chain> Chains() {
  constexpr lutra_quantization_params kA = {3, 0.04f, 0, 0}, kB = {-7, 0.03f, 0, 0},
                                      kC = {-90, 0.02f, 0, 0};
  std::vector<Chain> chains;
  const auto add = [&](const std::string& name, size_t width, std::vector<bool> is_row,
                       auto build) {
    Graph graph;
    graph.outputs = {build(graph)};
    chains.push_back({name, std::move(graph), width, std::move(is_row)});
  };
  for (const lutra_datatype type : {kFp32, kBf16}) {
    // XNNPACK has no silu, so every side multiplies by the sigmoid.
    add(std::string("SwiGLU ") + lutra_datatype_name(type), 1024, {false, false}, [&](Graph& g) {
      const uint32_t gate = g.Input(type), up = g.Input(type);
      return g.Apply(lutra_binary_multiply,
                     g.Apply(lutra_binary_multiply, g.Apply(lutra_unary_sigmoid, gate), gate), up);
    });
  }
  add("bias, gelu, residual", 1024, {false, true, false}, [](Graph& g) {
    const uint32_t x = g.Input(kFp32), bias = g.Input(kFp32), residual = g.Input(kFp32);
    return g.Apply(lutra_binary_add, g.Apply(lutra_unary_gelu, g.Apply(lutra_binary_add, x, bias)),
                   residual);
  });
  add("image preprocessing", 3, {false, true, true}, [&](Graph& g) {
    const uint32_t pixels = g.Input(kQuint8, {0, 1 / 255.0f, 0, 0}), mean = g.Input(kFp32),
                   scale = g.Input(kFp32);
    const uint32_t centred = g.Apply(lutra_binary_subtract, g.Convert(pixels, kFp32), mean);
    return g.Convert(g.Apply(lutra_binary_multiply, centred, scale), kQint8, kC);
  });
  add("qint8 add, hardswish", 1024, {false, false}, [&](Graph& g) {
    const uint32_t a = g.Input(kQint8, kA), b = g.Input(kQint8, kB);
    return g.Apply(lutra_unary_hardswish, g.Apply(lutra_binary_add, a, b, kA), kC);
  });
  add("qint8 four steps", 1024, {false}, [&](Graph& g) {
    const uint32_t bent = g.Apply(lutra_unary_leaky_relu, g.Input(kQint8, kA), kB);
    return g.Apply(lutra_unary_sigmoid,
                   g.Apply(lutra_unary_square, g.Apply(lutra_unary_tanh, bent, kC), kC), kC);
  });
  return chains;
}

struct Operands {
  std::vector<Shape> shapes;
  std::vector<const void*> inputs;
  void* output;
  // A buffer for the intermediate results. A step runs in place unless the element size changes.
  void* scratch;
};

Job Fused(const Graph& graph, const Operands& operands) {
  lutra_operator_t op = nullptr;
  Check(graph.Create(&op));
  std::vector<lutra_layout> layouts;
  for (const Shape& shape : operands.shapes)
    layouts.push_back({shape.size(), shape.data(), nullptr});
  Check(lutra_reshape_fused_elementwise_nd(op, layouts.data(), nullptr, nullptr));
  Check(lutra_setup_fused_elementwise_nd(op, operands.inputs.data(), &operands.output));
  return Runs(op);
}

Job Separate(const Library& library, const Graph& graph, Operands operands) {
  const Shape full = operands.shapes[0];
  const size_t n = test::Count(full),
               output_size = test::SizeOf(graph.ValueAt(graph.outputs[0]).datatype);
  std::vector<Job> jobs;
  for (size_t i = 0; i < graph.steps.size(); i++) {
    const lutra_fused_step& step = graph.steps[i];
    const size_t size =
        test::SizeOf(graph.ValueAt(static_cast<uint32_t>(operands.inputs.size())).datatype);
    const Tensors tensors = {operands.inputs[step.a], operands.inputs[step.b],
                             size == output_size ? operands.output : operands.scratch};
    jobs.push_back(step.kind == lutra_step_kind_unary
                       ? library.Prepare(graph.UnaryAt(i), {1, n, n}, tensors, nullptr)
                       : library.Prepare(graph.BinaryAt(i), operands.shapes[step.a],
                                         operands.shapes[step.b], tensors, nullptr));
    if (!jobs.back()) return {};
    operands.shapes.push_back(full);
    operands.inputs.push_back(tensors.y);
  }
  return [=](pthreadpool_t pool) {
    for (const Job& job : jobs) job(pool);
  };
}

}  // namespace

void FusedSuite(const Options& options) {
  alignas(64) static float row[1024 + 16];
  for (size_t i = 0; i < std::size(row); i++) row[i] = 0.5f + static_cast<float>(i % 7) / 8;
  for (const size_t size : options.Sizes({16384, 16777216})) {
    Arena arena(size), scratch(size);
    Table table(options, "fused chains, " + std::to_string(size) + " elements", 1);
    for (const Chain& chain : Chains()) {
      if (!options.Wants(chain.name)) continue;
      const lutra_datatype type = chain.graph.inputs[0].datatype;
      arena.FillA(type, -5, 5);
      arena.FillB(type, -5, 5);
      const Tensors tensors = arena.Get();
      Operands operands = {{}, {}, tensors.y, scratch.Get().y};
      size_t read = 0;
      for (const bool is_row : chain.is_row) {
        operands.shapes.push_back(is_row ? Shape{chain.width}
                                         : Shape{size / chain.width, chain.width});
        operands.inputs.push_back(is_row ? row : read == 0 ? tensors.a : tensors.b);
        read += !is_row;
      }
      const auto separate = [&](const Library& library, pthreadpool_t) {
        return Separate(library, chain.graph, operands);
      };
      Cell cell = {chain.name,
                   "chains",
                   chain.name,
                   test::Count(operands.shapes[0]),
                   {test::SizeOf(type), read == 2 ? test::SizeOf(type) : 0, test::SizeOf(type)},
                   tensors,
                   separate};
      const Cell unfused = cell;
      cell.prepare = [&](const Library& library, pthreadpool_t) {
        return &library == options.libraries[0].get() ? Fused(chain.graph, operands)
                                                      : separate(library, nullptr);
      };
      table.Measure(cell);
      std::printf("    %.2fx Lutra's separate operators\n", table.RelativeSpeed(cell, unfused));
    }
    table.Summarize();
  }
}

}  // namespace lutra::bench
