// Faster steps for a binary operator whose b is one number: some powers of floats, and the
// divisions of integers. They give the same bits.
#pragma once

#include "src/core/target.h"
#include "src/engine/program.h"

// Whether some value of b would give the step a faster form.
bool lutra_may_specialize(const struct lutra_step* step, const struct lutra_target* target);

// Gives such a step that form, or returns false and changes nothing. Its kernel may then lack b.
bool lutra_try_specializing(struct lutra_step* step, const struct lutra_target* target,
                            const void* b);
