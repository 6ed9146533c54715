// Checks a unary operator's arguments, and turns them into a step: a kernel with its parameters.
#pragma once

#include "src/core/target.h"
#include "src/engine/program.h"
#include "src/operators/unary/arguments.h"

// The output's datatype if the caller names none. `type` need not be valid.
enum lutra_datatype lutra_default_unary_output(enum lutra_unary_operator type,
                                               enum lutra_datatype input);

// The step's kernel takes a 4-bit element as a whole byte: see packed.h.
// expected_elements changes no result: it only bounds the time spent looking for a faster kernel.
enum lutra_status lutra_make_unary_step(struct lutra_step* step, const struct lutra_target* target,
                                        const struct lutra_unary* unary, size_t expected_elements);
