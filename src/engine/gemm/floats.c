#include "src/engine/gemm/floats.h"

// With a size that the compiler knows, the copies are a few instructions.
ALWAYS_INLINE void copy_whole_panels(size_t line_size, struct lutra_matrix matrix,
                                     const char* source, char* panels, size_t panel_stride) {
  for (size_t k = 0; k < matrix.rows; k++, source += matrix.row_stride) {
    for (size_t panel = 0; panel < matrix.columns / lutra_panel_columns; panel++)
      memcpy(panels + panel * panel_stride + k * line_size, source + panel * line_size, line_size);
  }
}

void lutra_pack_float_strip(const struct lutra_target* target, struct lutra_matrix matrix,
                            const char* source, char* panels, size_t panel_stride) {
  const size_t line_size = lutra_panel_columns * matrix.element_size;
  size_t first = 0;
  if (matrix.rows == 0) return;
  if (matrix.column_stride == (ptrdiff_t)matrix.element_size) {
    if (line_size == lutra_panel_line_size) {
      copy_whole_panels(lutra_panel_line_size, matrix, source, panels, panel_stride);
    } else {
      copy_whole_panels(lutra_panel_line_size / 2, matrix, source, panels, panel_stride);
    }
    first = matrix.columns / lutra_panel_columns * lutra_panel_columns;
  }
  for (; first < matrix.columns; first += lutra_panel_columns) {
    char* panel = panels + first / lutra_panel_columns * panel_stride;
    const size_t columns = size_min(matrix.columns - first, lutra_panel_columns);
    if (columns != lutra_panel_columns) memset(panel, 0, matrix.rows * line_size);
    transpose_of(target)(
        matrix.rows, columns, matrix.element_size, source + (ptrdiff_t)first * matrix.column_stride,
        strides_of_matrix(matrix), panel, (struct lutra_strides){line_size, matrix.element_size});
  }
}
