// The packed blocks of GGUF files.
#include "blocks.h"

#include "arguments.h"
#include "call.h"
#include "families.h"

namespace lutra {

lutra_block_format to_format(nb::handle name) {
  return to_enumerator(name, "format", lutra_block_format_name);
}

size_t elements_in_row(const Tensor& blocks, const char* name, lutra_block_format format) {
  const size_t block_size = lutra_block_format_size(format);
  if (blocks.type.id() != lutra_datatype_quint8 || blocks.type.is_quantized())
    fail(PyExc_TypeError, "%s is %s; it must be uint8, with no quantization", name,
         blocks.type.datatype->name);
  if (blocks.channels() % block_size != 0) {
    fail(PyExc_ValueError, "%s has rows of %zu bytes; a block of %s takes %zu", name,
         blocks.channels(), lutra_block_format_name(format), block_size);
  }
  return blocks.channels() / block_size * lutra_block_format_elements(format);
}

namespace {

Shape with_row_length(Shape shape, size_t length) {
  shape.extents[shape.rank - 1] = length;
  return shape;
}

nb::object quantize_blocks(nb::handle x_object, nb::handle format_name, nb::handle out) {
  const lutra_block_format format = to_format(format_name);
  Call call;
  Destination destination = call.destination(out);
  Tensor x = call.input(x_object, "x");
  require_rank(x, "x", 1, LUTRA_MAX_DIMS);
  call.arrange(x, Strides::rows);
  lutra_operator_t op = call.create(lutra_create_quantize_blocks_nc, format, x.type.id(), 0u);
  check(lutra_reshape_quantize_blocks_nc(op, x.rows(), x.channels(), x.row_stride(), call.pool()));
  const size_t row_size = x.channels() / LUTRA_BLOCK_ELEMENTS * lutra_block_format_size(format);
  const Tensor y = call.output(destination, {datatype_of(lutra_datatype_quint8)},
                               with_row_length(x.shape, row_size));
  check(lutra_setup_quantize_blocks_nc(op, x.data, y.data));
  return call.finish(destination);
}

nb::object dequantize_blocks(nb::handle blocks_object, nb::handle format_name, nb::handle dtype,
                             nb::handle out) {
  const lutra_block_format format = to_format(format_name);
  Call call;
  Destination destination = call.destination(out);
  const Tensor blocks = call.input(blocks_object, "blocks", Strides::dense);
  require_rank(blocks, "blocks", 1, LUTRA_MAX_DIMS);
  const size_t channels = elements_in_row(blocks, "blocks", format);
  const Type type = result_type(datatype_of(lutra_datatype_fp32), destination.wanted(dtype));
  lutra_operator_t op = call.create(lutra_create_dequantize_blocks_nc, format, type.id(), 0u);
  const Tensor y =
      call.output(destination, type, with_row_length(blocks.shape, channels), Strides::rows);
  check(lutra_reshape_dequantize_blocks_nc(op, y.rows(), channels, y.row_stride(), call.pool()));
  check(lutra_setup_dequantize_blocks_nc(op, blocks.data, y.data));
  return call.finish(destination);
}

}  // namespace

void define_blocks(nb::module_& module) {
  define(module, "quantize_blocks", quantize_blocks);
  define(module, "dequantize_blocks", dequantize_blocks);
}

}  // namespace lutra
