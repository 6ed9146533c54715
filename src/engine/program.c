#include "src/engine/program.h"

const struct lutra_kernel_params lutra_no_params = {0};
