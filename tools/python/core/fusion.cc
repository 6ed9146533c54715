// Calls a fused function. Each call traces it anew, since it may read anything that has changed
// since the last one. Only the operators are kept, each under the graph that it was created from.
#include "arguments.h"
#include "families.h"
#include "graph.h"
#include "numpy_arrays.h"
#include "python_side.h"
#include "torch_tensors.h"

namespace lutra {
namespace {

struct Argument {
  // Not valid for a positional argument.
  nb::handle keyword;
  // Not valid for an array, which the function gets as an expression.
  nb::handle value;
};

// What a fused function is called with.
struct Invocation {
  nb::handle function, expression_class;
  std::vector<Argument> arguments = {};
  std::vector<Tensor> inputs = {};
  bool is_for_torch = false;
};

struct Trace {
  std::shared_ptr<Graph> graph = std::make_shared<Graph>();
  bool gives_tuple = false;
};

void add_output(Graph& graph, nb::handle object) {
  if (as_value(object) == nullptr) {
    fail(PyExc_TypeError,
         "the fused function returned a %s; it must return an expression, or a tuple of them",
         type_name_of(object));
  }
  uint32_t number = graph.operand(object, "the result");
  if (number < graph.description.inputs.size()) {
    // The library's outputs are the results of steps, so an input is converted to its own type.
    const Type type = graph.types[number];
    const UnaryOperation copy = {lutra_unary_convert, {}, 0, {nb::none(), nb::none(), &type}};
    number = graph.append(unary_step(copy, type), number);
  }
  graph.description.outputs.push_back(number);
}

Trace trace_function(const Invocation& invocation, bool checks_each_step) {
  Trace trace;
  Graph& graph = *trace.graph;
  graph.expression_class = invocation.expression_class;
  graph.is_for_torch = invocation.is_for_torch;
  graph.checks_each_step = checks_each_step;
  nb::list positional;
  nb::dict keywords;
  auto input = invocation.inputs.begin();
  for (const Argument& each : invocation.arguments) {
    const nb::object value = each.value.is_valid()
                                 ? nb::borrow(each.value)
                                 : graph.expression(graph.add_input(input++->type));
    if (each.keyword.is_valid()) {
      keywords[each.keyword] = value;
    } else {
      positional.append(value);
    }
  }
  const nb::object result =
      owned(PyObject_Call(invocation.function.ptr(), nb::tuple(positional).ptr(), keywords.ptr()));
  trace.gives_tuple = is_sequence(result);
  for (const nb::handle each : trace.gives_tuple ? to_tuple(result, "") : nb::make_tuple(result))
    add_output(graph, each);
  graph.is_finished = true;
  return trace;
}

// The operators that no call is using, with the most recently used one last. The GIL guards it.
class OperatorCache {
 public:
  Operator take_or_create(const GraphDescription& description) {
    for (auto entry = entries_.end(); entry != entries_.begin();) {
      if (!((--entry)->description == description)) continue;
      Operator op = std::move(entry->op);
      entries_.erase(entry);
      return op;
    }
    return description.create();
  }

  void put(GraphDescription description, Operator op) {
    if (!op) return;
    if (entries_.size() == capacity) entries_.erase(entries_.begin());
    entries_.push_back({std::move(description), std::move(op)});
  }

 private:
  // Enough for a model's dtypes and settings, and a bound for a number that keeps changing.
  static constexpr size_t capacity = 32;

  struct Entry {
    GraphDescription description;
    Operator op;
  };
  std::vector<Entry> entries_;
};

class FusedCaller {
 public:
  explicit FusedCaller(nb::handle expression_class)
      : expression_class_(nb::borrow(expression_class)) {}
  FusedCaller(const FusedCaller&) = delete;

  nb::object call(nb::handle function, const nb::tuple& positional, const nb::dict& keywords,
                  nb::handle out) {
    // Called from another fused function, it adds its steps to that one's graph.
    for (const nb::handle each : positional) {
      if (graph_of({each}, out) != nullptr) return function(*positional, **keywords);
    }
    for (const auto [_, each] : keywords) {
      if (graph_of({each}, out) != nullptr) return function(*positional, **keywords);
    }
    Call call;
    std::vector<Destination> destinations;
    if (is_sequence(out)) {
      for (const nb::handle each : to_tuple(out, "out"))
        destinations.push_back(call.destination(each));
    } else if (!out.is_none()) {
      destinations.push_back(call.destination(out));
    }
    Invocation invocation = read_arguments(call, function, positional, keywords);
    auto [trace, op] = prepare(invocation);
    Graph& graph = *trace.graph;
    const size_t count = graph.description.outputs.size();
    if (!out.is_none() && destinations.size() != count) {
      fail(PyExc_ValueError, "out has %zu arrays; the function gives %zu", destinations.size(),
           count);
    }
    destinations.resize(count);
    Tensor* inputs[LUTRA_FUSED_MAX_INPUTS];
    for (size_t i = 0; i < invocation.inputs.size(); i++) inputs[i] = &invocation.inputs[i];
    call.keep_layout(inputs, invocation.inputs.size());
    graph.run(call, std::move(op), invocation.inputs.data(), destinations.data());
    cache_.put(std::move(graph.description), call.take_back());
    if (!trace.gives_tuple) return call.result(destinations[0]);
    nb::list results;
    for (Destination& each : destinations) results.append(call.result(each));
    return nb::tuple(results);
  }

 private:
  Invocation read_arguments(Call& call, nb::handle function, const nb::tuple& positional,
                            const nb::dict& keywords) const {
    Invocation invocation = {function, expression_class_};
    std::vector<Tensor>& inputs = invocation.inputs;
    invocation.arguments.reserve(positional.size() + keywords.size());
    inputs.reserve(invocation.arguments.capacity());
    const auto read = [&](nb::handle keyword, nb::handle value) {
      const bool is_array = is_array_of_any_kind(value);
      if (is_array) inputs.push_back(call.input(value, "an argument"));
      invocation.arguments.push_back({keyword, is_array ? nb::handle() : value});
    };
    for (const nb::handle each : positional) read({}, each);
    for (const auto [keyword, each] : keywords) read(keyword, each);
    if (inputs.empty() || inputs.size() > LUTRA_FUSED_MAX_INPUTS) {
      fail(PyExc_ValueError, "%zu of the arguments are arrays; a fused function takes from 1 to %d",
           inputs.size(), LUTRA_FUSED_MAX_INPUTS);
    }
    invocation.is_for_torch = call.is_for_torch();
    return invocation;
  }

  std::pair<Trace, Operator> prepare(const Invocation& invocation) {
    Trace trace = trace_function(invocation, false);
    try {
      return {trace, cache_.take_or_create(trace.graph->description)};
    } catch (const nb::python_error&) {
      // Tracing again raises the library's refusal from the line that has the step.
      trace = trace_function(invocation, true);
    }
    return {trace, trace.graph->description.create()};
  }

  nb::object expression_class_;
  OperatorCache cache_;
};

nb::object dtype_of_value(const Value& value) {
  const Datatype* datatype = value.graph->types[value.number].datatype;
  return value.graph->is_for_torch ? torch::dtype_of(datatype)
                                   : nb::borrow(numpy::dtype_of(datatype));
}

nb::object quantization_of_value(const Value& value) {
  const Type& type = value.graph->types[value.number];
  return type.is_quantized() ? type.quantization : nb::none();
}

}  // namespace

void define_fusion(nb::module_& module) {
  nb::class_<Value>(module, "Value")
      .def_prop_ro("dtype", dtype_of_value, "NumPy's or PyTorch's, as the arguments are.")
      .def_prop_ro("quantization", quantization_of_value, "None, unless the elements are codes.");
  nb::class_<FusedCaller>(module, "FusedCaller")
      .def(nb::init<nb::handle>())
      .def("call", &FusedCaller::call, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace lutra
