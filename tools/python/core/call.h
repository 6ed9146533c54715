// One call from Python: reads its arrays, gives the operator tensors that it takes, and runs it.
#pragma once

#include <optional>
#include <utility>

#include "job.h"
#include "numbers.h"
#include "tensor.h"

namespace lutra {

// Where a result goes.
struct Destination {
  const char* name = "out";
  // What the caller gave, or else the array that was made. Not valid until one of those happens.
  nb::object object;
  // The caller's `out`, if there is one.
  std::optional<Tensor> given;
  Type type;

  Wanted wanted(nb::handle dtype = nb::none(), nb::handle quantization = nb::none()) const {
    return {dtype, quantization, given ? &given->type : nullptr};
  }
};

// Whether an operand may be one that only convert takes: Packed, or with many scales.
enum class ConvertOnly { refused, allowed };

// A dense input, and the axis along which an operator works.
struct AxisInput {
  Tensor x;
  int32_t axis;
  // The shape of a result that has an element for each of the input's.
  Shape result_shape;
};

// The order is: destinations, inputs, create, reshape, outputs, setup, run, results. Nothing is
// written before run.
class Call {
 public:
  Destination destination(nb::handle out, const char* name = "out",
                          ConvertOnly convert_only = ConvertOnly::refused);

  // An array, a tensor, a Quantized, or anything that NumPy makes an array of.
  Tensor input(nb::handle object, const char* name,
               ConvertOnly convert_only = ConvertOnly::refused);
  Tensor input(nb::handle object, const char* name, Strides strides);
  Tensor input(const Number& number);
  // The input `x`. As in NumPy, an axis of None makes it one row, and a scalar is a row of one.
  AxisInput input_along(nb::handle object, nb::handle axis);
  // Two inputs, either of which may be a number.
  std::pair<Tensor, Tensor> inputs(nb::handle a, const char* a_name, nb::handle b,
                                   const char* b_name, NumberUse use);

  // For an elementwise operator, whose new results then have the layout of its largest input. The
  // inputs become views whose axes are in the order of that one's memory. Shapes are in that order
  // from then on, the one that `output` takes among them. With an `out`, it does nothing.
  void keep_layout(Tensor* const* inputs, size_t count);
  void keep_layout(std::initializer_list<Tensor*> inputs) {
    keep_layout(inputs.begin(), inputs.size());
  }

  // These three add a step that runs before the main operator, and point the tensor to its result.
  // A dense copy, unless the tensor already has such strides.
  void arrange(Tensor& tensor, Strides strides);
  // A dense tensor of one dimension.
  void flatten(Tensor& tensor);
  // A tensor of that datatype.
  void convert(Tensor& tensor, const Datatype* datatype);

  void run_before(Operator op) { job_->before.push_back(std::move(op)); }
  // Right after the main operator, and so before a temporary is copied to `out`.
  void run_next(Operator op) { job_->after.insert(job_->after.begin(), std::move(op)); }
  // A dense tensor that lasts as long as the call.
  Tensor temporary(const Type& type, const Shape& shape);

  template <typename Create, typename... Arguments>
  lutra_operator_t create(Create create, Arguments... arguments) {
    return use(create_operator(create, arguments...));
  }
  lutra_operator_t use(Operator op);
  // An operator, already set up, that copies between two tensors of one shape.
  Operator copier(const Tensor& from, const Tensor& to) const;
  // The same for a convert between dense tensors.
  Operator converter(const Tensor& from, const Tensor& to) const;
  // The main operator, for reuse. Null if a recording has kept it.
  Operator take_back() { return job_ ? std::move(job_->main) : nullptr; }
  pthreadpool_t pool() const { return job_->pool; }
  Shape output_shape() const;
  void* workspace(size_t size);

  // The tensor for the operator to write. If `out` has other strides, or may overlap an input, that
  // is a temporary, which is then copied. `in_place` has the input_bit of each input that the
  // operator can overwrite as it goes.
  Tensor output(Destination& destination, const Type& type, const Shape& shape,
                Strides strides = Strides::dense, uint32_t in_place = 0);

  // `invalid` is the exception for elements that the operator refuses.
  void run(PyObject* invalid = PyExc_ValueError);
  // Runs the job, and then a function that gives a status.
  template <typename Function>
  void run_then(Function function, PyObject* invalid = PyExc_ValueError) {
    // Getting the GIL back from a busy thread takes milliseconds, so a small job keeps it.
    constexpr size_t few_elements = 1024;
    PyThreadState* state = elements_ > few_elements ? PyEval_SaveThread() : nullptr;
    lutra_status status = job_->run();
    if (status == lutra_status_success) status = function();
    if (state != nullptr) take_gil(state);
    check(status, invalid);
    after_run();
  }

  nb::object result(Destination& destination) const;
  nb::object finish(Destination& destination);

  // Whether new results are PyTorch's tensors.
  bool is_for_torch() const { return is_for_torch_; }

 private:
  Tensor read(nb::handle object, const char* name, ConvertOnly convert_only, bool is_written);
  Tensor read_array(nb::object array, const char* name, bool is_written);
  Tensor read_packed(nb::handle packed, const char* name, bool is_written);
  // Allocates a new result, and points the tensor to it.
  nb::object allocate(Tensor& tensor) const;
  bool needs_temporary(const Tensor& out, Strides strides, uint32_t in_place) const;
  static void take_gil(PyThreadState* state);
  void after_run();

  std::unique_ptr<Job> job_ = std::make_unique<Job>();
  // These are kept only if the caller gave an output.
  std::vector<Tensor> inputs_;
  std::vector<std::pair<Tensor, bool>> outputs_and_whether_staged_;
  std::optional<nb::list> written_torch_tensors_;
  std::optional<AxisOrder> order_;
  bool has_out_ = false, is_for_torch_ = false;
  size_t input_count_ = 0, elements_ = 0;
};

// Whether Call::input reads it without making an array of it.
bool is_array_of_any_kind(nb::handle object);

}  // namespace lutra
