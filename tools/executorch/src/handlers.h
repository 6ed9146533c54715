// The functions that turn a call's arguments into Lutra's. operators.h says which serves what.
#pragma once

#include "call.h"

namespace lutra_executorch {

// elementwise.cc
Handler unary, float_unary, logical_not, bitwise_not, is_infinite, gelu, elu, leaky_relu, glu;
Handler relu, clamp, binary, float_binary, power, reversed_subtract, divide, divide_with_mode;
Handler logical, where, masked_fill, fused_elementwise;

// copies.cc
Handler convert, clone, copy_source, fill, fill_like, fill_with_tensor, constant_pad;
Handler reshape, squeeze, unsqueeze, concatenate, split, unbind, repeat, pixel_shuffle;

// views.cc
Handler expand, permute, transpose, flip, diagonal, unfold, as_strided;
Handler slice, narrow, select, slice_scatter, select_scatter;

// indexing.cc
Handler embedding, index_select, gather, index, index_put, bucketize, topk;

// reductions.cc
Handler reduce, reduce_all, reduce_with_indices, cumsum;

// images.cc
Handler average_pool, adaptive_average_pool, max_pool, upsample, convolution;

// products.cc
Handler matmul, add_matmul, linear, cached_attention, fused_attention;

// rows.cc
Handler softmax, layer_norm, group_norm, fused_softmax, fused_normalize;

// quantized.cc
Handler per_tensor, per_channel, per_token, quantized_add, choose_parameters;

// Values of Operator::variant, for handlers that need no enumerator of Lutra's.
enum { joins_on_an_axis = 0, joins_on_a_new_axis = 1 };
enum { shuffles = 0, unshuffles = 1 };
enum { gives_only_the_norm = 0, also_gives_the_sum = 1 };
enum { for_the_tensor = 0, for_each_token = 1 };

}  // namespace lutra_executorch
