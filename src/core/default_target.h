// The target that new operators get.
#pragma once

#include <stdatomic.h>

#include "src/core/target.h"

// NULL until lutra_detect_target has succeeded. Only tests point it anywhere else.
extern const struct lutra_target* _Atomic lutra_default_target;

// Makes the best target for this machine the default, the first time that it is called.
enum lutra_status lutra_detect_target(void);
