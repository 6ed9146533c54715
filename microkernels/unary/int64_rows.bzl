"""The unary kernels that have an int64 operand."""

INT64_KERNELS = []
