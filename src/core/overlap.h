// Whether tensors share bytes, exactly: one may lie in the gaps of another.
#pragma once

#include "src/core/iterator.h"

// Whether each stride is at least the span of the dimensions with smaller ones.
bool lutra_are_elements_distinct(struct lutra_view view, size_t element_size);

// Neither is empty. It rearranges the views.
bool lutra_views_overlap(struct lutra_view* a, size_t a_size, const void* a_address,
                         struct lutra_view* b, size_t b_size, const void* b_address);
