// Calls a fused function: traces it once for each kind of arguments, and runs its operator.
#include <algorithm>
#include <cmath>

#include "arguments.h"
#include "families.h"
#include "graph.h"
#include "numpy_arrays.h"
#include "python_side.h"
#include "torch_tensors.h"

namespace lutra {
namespace {

// All that a trace depends on, of one argument.
struct Parameter {
  // Not valid for a positional argument.
  nb::object keyword;
  // Of an argument that is no array, which the function gets as it is.
  nb::object setting;
  Type type;
};

// Stricter than ==, for which 1, 1.0 and True are the same, and so are the zeros.
bool is_same_setting(nb::handle a, nb::handle b) {
  if (a.is(b)) return true;
  if (!a.is_valid() || !b.is_valid() || !a.type().is(b.type())) return false;
  if (PyTuple_Check(a.ptr())) {
    const auto first = nb::borrow<nb::tuple>(a), second = nb::borrow<nb::tuple>(b);
    if (first.size() != second.size()) return false;
    for (size_t i = 0; i < first.size(); i++) {
      if (!is_same_setting(first[i], second[i])) return false;
    }
    return true;
  }
  return a.equal(b) && (PyLong_Check(a.ptr()) || !is_number(a) ||
                        std::signbit(to_double(a, "a")) == std::signbit(to_double(b, "b")));
}

bool is_same_parameter(const Parameter& a, const Parameter& b) {
  return a.type.datatype == b.type.datatype &&
         is_same_setting(a.type.quantization, b.type.quantization) &&
         is_same_setting(a.keyword, b.keyword) && is_same_setting(a.setting, b.setting);
}

struct Trace {
  std::vector<Parameter> parameters;
  std::shared_ptr<Graph> graph = std::make_shared<Graph>();
  std::vector<uint32_t> outputs;
  std::vector<Type> output_types;
  bool gives_tuple = false;
  // Null while a call has it. Another call that comes meanwhile creates its own.
  Operator idle;
};

void add_output(Trace& trace, nb::handle object) {
  Graph& graph = *trace.graph;
  if (as_value(object) == nullptr) {
    fail(PyExc_TypeError,
         "the fused function returned a %s; it must return an expression, or a tuple of them",
         type_name_of(object));
  }
  uint32_t number = graph.operand(object, "the result");
  if (number < graph.inputs.size()) {
    // An output has to be a step's.
    const Type type = graph.types[number];
    const Step copy = unary_step(lutra_unary_convert, type, {}, 0, {nb::none(), nb::none(), &type});
    number = graph.operand(graph.add(copy, number), "the result");
  }
  trace.outputs.push_back(number);
  trace.output_types.push_back(graph.types[number]);
}

void run_trace(Trace& trace, nb::handle function) {
  nb::list positional;
  nb::dict keywords;
  for (const Parameter& each : trace.parameters) {
    if (each.setting.is_valid() && PyObject_Hash(each.setting.ptr()) == -1) {
      PyErr_Clear();
      fail(PyExc_TypeError, "an argument is a %s; it must be an array, or else be hashable",
           type_name_of(each.setting));
    }
    const nb::object value =
        each.setting.is_valid() ? each.setting : trace.graph->add_input(each.type);
    if (each.keyword.is_valid()) {
      keywords[each.keyword] = value;
    } else {
      positional.append(value);
    }
  }
  const nb::object result = function(*positional, **keywords);
  trace.gives_tuple = is_sequence(result);
  for (const nb::handle each : trace.gives_tuple ? to_tuple(result, "") : nb::make_tuple(result))
    add_output(trace, each);
  trace.graph->is_finished = true;
  trace.idle = trace.graph->create(trace.outputs.data(), trace.outputs.size());
}

class Traces {
 public:
  explicit Traces(nb::handle expression_class) : expression_class_(nb::borrow(expression_class)) {}

  nb::object call(nb::handle function, const nb::tuple& positional, const nb::dict& keywords,
                  nb::handle out) {
    // One fused function that calls another takes its steps in.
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
    std::vector<Parameter> parameters;
    std::vector<Tensor> inputs;
    parameters.reserve(positional.size() + keywords.size());
    inputs.reserve(parameters.capacity());
    const auto take = [&](nb::handle keyword, nb::handle value) {
      Parameter& parameter = parameters.emplace_back(Parameter{nb::borrow(keyword), {}, {}});
      if (is_array_of_any_kind(value)) {
        parameter.type = inputs.emplace_back(call.input(value, "an argument")).type;
      } else {
        parameter.setting = nb::borrow(value);
      }
    };
    for (const nb::handle each : positional) take({}, each);
    for (const auto [keyword, each] : keywords) take(keyword, each);
    if (inputs.empty() || inputs.size() > LUTRA_FUSED_MAX_INPUTS) {
      fail(PyExc_ValueError, "%zu of the arguments are arrays; a fused function takes from 1 to %d",
           inputs.size(), LUTRA_FUSED_MAX_INPUTS);
    }
    const std::shared_ptr<Trace> trace = find(parameters, call.is_for_torch(), function);
    return run(*trace, call, inputs, destinations, !out.is_none());
  }

 private:
  // Enough for a model's dtypes and settings, and a bound for a quantization that keeps changing.
  static constexpr size_t most_traces = 32;

  std::shared_ptr<Trace> find(std::vector<Parameter>& parameters, bool is_for_torch,
                              nb::handle function) {
    // By index, since comparing can run Python, and so let another thread add a trace.
    for (size_t i = 0; i < traces_.size(); i++) {
      std::shared_ptr<Trace> trace = traces_[i];
      if (trace->graph->is_for_torch == is_for_torch &&
          std::equal(parameters.begin(), parameters.end(), trace->parameters.begin(),
                     trace->parameters.end(), is_same_parameter))
        return trace;
    }
    auto trace = std::make_shared<Trace>();
    trace->parameters = std::move(parameters);
    trace->graph->expression_class = expression_class_;
    trace->graph->is_for_torch = is_for_torch;
    run_trace(*trace, function);
    if (traces_.size() < most_traces) traces_.emplace_back();
    // The one that goes is released last, since that too can run Python.
    const std::shared_ptr<Trace> oldest = std::exchange(traces_[made_++ % most_traces], trace);
    return trace;
  }

  static nb::object run(Trace& trace, Call& call, std::vector<Tensor>& inputs,
                        std::vector<Destination>& destinations, bool has_out) {
    const size_t count = trace.outputs.size();
    if (has_out && destinations.size() != count) {
      fail(PyExc_ValueError, "out has %zu arrays; the function gives %zu", destinations.size(),
           count);
    }
    destinations.resize(count);
    lutra_operator_t op = call.use(trace.idle ? std::move(trace.idle)
                                              : trace.graph->create(trace.outputs.data(), count));
    set_up_fused(call, op, inputs.data(), inputs.size(), destinations.data(),
                 trace.output_types.data(), count);
    call.run();
    trace.idle = call.take_back();
    if (!trace.gives_tuple) return call.result(destinations[0]);
    nb::list results;
    for (Destination& each : destinations) results.append(call.result(each));
    return nb::tuple(results);
  }

  nb::object expression_class_;
  std::vector<std::shared_ptr<Trace>> traces_;
  size_t made_ = 0;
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
      .def(nb::init<const Value&>())
      .def_prop_ro("dtype", dtype_of_value, "NumPy's or PyTorch's, as the arguments are.")
      .def_prop_ro("quantization", quantization_of_value, "None, unless the elements are codes.");
  nb::class_<Traces>(module, "Traces")
      .def(nb::init<nb::handle>())
      .def("call", &Traces::call, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace lutra
