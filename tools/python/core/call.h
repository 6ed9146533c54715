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
  // Only if the caller gave it.
  std::optional<Tensor> given;
  Type type;

  Wanted wanted(nb::handle dtype = nb::none(), nb::handle quantization = nb::none()) const {
    return {dtype, quantization, given ? &given->type : nullptr};
  }
};

// Whether an operand may be one that only convert takes: Packed, or with many scales.
enum class ConvertOnly { refused, allowed };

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
  // The dense input `x`, and its axis. As in NumPy, an axis of None makes the input one row.
  std::pair<Tensor, int32_t> input_along(nb::handle object, nb::handle axis);

  // Two inputs, of which a number takes the other's type by that rule.
  using NumberRule = Number (*)(nb::handle, const char*, const Type&);
  std::pair<Tensor, Tensor> inputs(nb::handle a, const char* a_name, nb::handle b,
                                   const char* b_name, NumberRule rule);

  // If the input has other strides, has it copied first, and makes it the dense copy.
  void arrange(Tensor& tensor, Strides strides);
  // The same, and makes it one row.
  void flatten(Tensor& tensor);
  // Has it converted first, if it has another datatype.
  void convert(Tensor& tensor, const Datatype* datatype);

  template <typename Create, typename... Arguments>
  lutra_operator_t create(Create create, Arguments... arguments) {
    return use(create_operator(create, arguments...));
  }
  lutra_operator_t use(Operator op);
  // A copy between two tensors of one shape, set up.
  Operator copier(const Tensor& from, const Tensor& to) const;
  // Null if a recording has kept it.
  Operator take_back() { return job_ ? std::move(job_->main) : nullptr; }
  pthreadpool_t pool() const { return job_->pool; }
  Shape output_shape() const;
  void* workspace(size_t size);

  // The tensor for the operator to write. If `out` has other strides, or may overlap an input, that
  // is a temporary, which is then copied. `in_place` has the bits of the inputs that it may be.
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
  // A new result, to which it points the tensor.
  nb::object allocate(Tensor& tensor) const;
  Tensor temporary(const Type& type, const Shape& shape);
  bool must_stage(const Tensor& out, Strides strides, uint32_t in_place) const;
  static void take_gil(PyThreadState* state);
  void after_run();

  std::unique_ptr<Job> job_ = std::make_unique<Job>();
  // These are kept only if the caller gave an output.
  std::vector<Tensor> inputs_;
  std::vector<std::pair<Tensor, bool>> outputs_and_whether_staged_;
  std::optional<nb::list> written_torch_tensors_;
  bool has_out_ = false, is_for_torch_ = false;
  size_t input_count_ = 0, elements_ = 0;
};

// Whether Call::input reads it without making an array of it.
bool is_array_of_any_kind(nb::handle object);

}  // namespace lutra
