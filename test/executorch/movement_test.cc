#include "compare.h"

namespace {

// One dtype of each size, and the two that are special.
const std::vector<ScalarType> moved_types = {f32, bf16, i64, i8, boolean};

Data wide(ScalarType type, const Integers& shape) { return random_data(type, shape, -100, 100); }

TEST(Casts, BetweenEveryPairOfDtypes) {
  for (const ScalarType from : every_type) {
    for (const ScalarType to : every_type) {
      for (const Integers& shape : {Integers{}, {0}, {3, 41}}) {
        const Arguments arguments = {random_data(from, shape, to == u8 ? 0 : -100, 100), false,
                                     None(), out(to, shape.size())};
        for (const char* name : {"_to_copy.out", "dim_order_ops::_to_dim_order_copy.out"}) {
          if (from != to && (to == i8 || to == u8)) {
            expect_left(name, arguments, "8-bit");
          } else if (from == i64 && to == i32) {
            expect_left(name, arguments, "narrowed");
          } else {
            expect_taken(name, arguments);
          }
        }
      }
    }
  }
}

TEST(Casts, TruncateAndKeepNan) {
  const Data halves = {f32, {7}, {-2.9, -1.5, -0.5, 0.5, 1.5, 2.9, 2147483520.0}};
  for (const ScalarType to : {i32, i64})
    expect_taken("_to_copy.out", {halves, false, None(), out(to, 1)});
  for (const ScalarType to : {f16, bf16, boolean})
    expect_taken("_to_copy.out", {Data{f32, {11}, specials}, false, None(), out(to, 1)});
  expect_left("_to_copy.out", {Data{i64, {1}, {0x1p40L + 7}}, false, None(), out(i32, 1)}, "int32");
  expect_left("_to_copy.out", {halves, false, None(), out(f64, 1)}, "dtype");
}

TEST(Casts, ChangeTheOrderOfDimensions) {
  const Data x = wide(f32, {2, 5, 3, 4});
  const Integers last = {0, 2, 3, 1}, first = {0, 1, 2, 3};
  const char* const convert = "dim_order_ops::_to_dim_order_copy.out";
  expect_taken(convert, {x, false, last, out(f16, 4).channels_last()});
  expect_taken(convert, {x.channels_last(), false, first, out(f32, 4)});
  expect_taken("dim_order_ops::_clone_dim_order.out",
               {x, false, last, out(f32, 4).channels_last()});
}

TEST(Copies, WholeTensors) {
  for (const ScalarType type : {f32, bf16, i64, i8, boolean, f64, i16}) {
    for (const Integers& shape : shapes) {
      const Data x = wide(type, shape), y = out(type, shape.size());
      for (const char* name : {"alias_copy.out", "detach_copy.out", "lift_fresh_copy.out"})
        expect_taken(name, {x, y});
      expect_taken("clone.out", {x, None(), y});
    }
    const Data x = wide(type, {4, 1, 6});
    expect_taken("view_copy.out", {x, Integers{3, -1}, out(type, 2)});
    expect_taken("squeeze_copy.dim_out", {x, -2, out(type, 2)});
    expect_taken("squeeze_copy.dim_out", {x, 0, out(type, 3)});
    expect_taken("squeeze_copy.dims_out", {x, Integers{0, 1}, out(type, 2)});
    for (const int axis : {0, 3, -1, -4})
      expect_taken("unsqueeze_copy.out", {x, axis, out(type, 4)});
    expect_taken("copy.out", {x, wide(type, {6}), false, out(type, 3)});
    expect_taken("copy_", {x, wide(type, {4, 1, 1}), false});
  }
  expect_taken("copy_", {wide(f32, {4, 6}), wide(i64, {6}), false});
  expect_refused("view_copy.out", {wide(f32, {4, 6}), Integers{5, 5}, out(f32, 2)}, "size");
}

TEST(Copies, Fills) {
  for (const ScalarType type : every_type) {
    for (const Integers& shape : shapes) {
      const Data x = wide(type, shape), y = out(type, shape.size());
      expect_taken("zeros.out", {shape, y});
      expect_taken("ones.out", {shape, y});
      expect_taken("full.out", {shape, 2.7, y});
      expect_taken("full_like.out", {x, 3, None(), y});
      expect_taken("fill.Scalar_out", {x, true, y});
      expect_taken("fill.Tensor_out", {x, wide(type, {}), y});
    }
    expect_taken("scalar_tensor.out", {7, out(type, 0)});
  }
  for (const ScalarType type : floats) expect_taken("scalar_tensor.out", {-HUGE_VAL, out(type, 0)});
  expect_refused("full.out", {Integers{3}, 1e9, out(f16, 1)}, "does not fit");
  expect_refused("full.out", {Integers{3}, 300, out(i8, 1)}, "does not fit");
}

TEST(Views, Slices) {
  for (const ScalarType type : moved_types) {
    const Data x = wide(type, {4, 7, 9}), y = out(type, 3);
    for (const int axis : {0, 1, -1}) {
      for (const Arguments& part : {Arguments{1, 3, 1},
                                    {None(), None(), 2},
                                    {-3, INT64_MAX, 1},
                                    {3, 1, 1},
                                    {-99, -1, 3},
                                    {50, 60, 1}})
        expect_taken("slice_copy.Tensor_out", {x, axis, part[0], part[1], part[2], y});
      expect_taken("narrow_copy.out", {x, axis, 1, 2, y});
      for (const int index : {0, 3, -2})
        expect_taken("select_copy.int_out", {x, axis, index, out(type, 2)});
    }
    expect_taken("slice_scatter.out", {x, wide(type, {4, 3, 9}), 1, 1, None(), 2, y});
    expect_taken("select_scatter.out", {x, wide(type, {4, 7}), -1, -2, y});
  }
  const Data x = wide(f32, {4, 7});
  expect_refused("slice_copy.Tensor_out", {x, 0, 0, 2, 0, out(f32, 2)}, "step");
  expect_refused("slice_copy.Tensor_out", {x, 2, 0, 2, 1, out(f32, 2)}, "axis");
  expect_refused("select_copy.int_out", {x, 0, 4, out(f32, 1)}, "out of range");
  expect_refused("narrow_copy.out", {x, 0, 3, 2, out(f32, 2)}, "out of range");
  expect_refused("slice_scatter.out", {x, wide(f32, {1, 7}), 0, 0, 2, 1, out(f32, 2)}, "shape");
}

TEST(Views, Rearrangements) {
  for (const ScalarType type : moved_types) {
    for (const Integers& shape : {Integers{5, 1, 7}, {0, 1, 7}}) {
      const Data x = wide(type, shape), y = out(type, 3);
      expect_taken("expand_copy.out", {x, Integers{2, -1, 3, 7}, false, out(type, 4)});
      expect_taken("expand_copy.out", {x, shape, false, y});
      expect_taken("permute_copy.out", {x, Integers{-1, 0, 1}, y});
      expect_taken("transpose_copy.int_out", {x, 0, -1, y});
      expect_taken("flip.out", {x, Integers{0, -1}, y});
      expect_taken("repeat.out", {x, Integers{2, 3, 2, 1}, out(type, 4)});
      expect_taken("repeat.out", {x, Integers{1, 0, 2}, y});
    }
    for (const Integers& shape : {Integers{}, {5}, {5, 9}})
      expect_taken("t_copy.out", {wide(type, shape), out(type, shape.size())});
    const Data x = wide(type, {4, 3, 9});
    for (const int offset : {0, 2, -1, 20})
      expect_taken("diagonal_copy.out", {x, offset, 2, 0, out(type, 2)});
    expect_taken("unfold_copy.out", {x, 2, 4, 2, out(type, 4)});
    expect_taken("as_strided_copy.out", {x, Integers{3, 4}, Integers{7, 2}, 5, out(type, 2)});
    expect_taken("pixel_shuffle.out", {wide(type, {2, 18, 2, 5}), 3, out(type, 4)});
    expect_taken("pixel_unshuffle.out", {wide(type, {3, 4, 10}), 2, out(type, 3)});
  }
  const Data x = wide(f32, {4, 6});
  expect_refused("permute_copy.out", {x, Integers{0, 0}, out(f32, 2)}, "twice");
  expect_refused("expand_copy.out", {x, Integers{8, 6}, false, out(f32, 2)}, "broadcast");
  expect_refused("as_strided_copy.out", {x, Integers{5}, Integers{6}, None(), out(f32, 1)}, "past");
}

TEST(Joins, CatAndStack) {
  for (const ScalarType type : moved_types) {
    const Data x = wide(type, {3, 2, 5}), empty = wide(type, {0});
    for (const int axis : {0, 1, -1}) {
      expect_taken("cat.out", {Tensors{{x, empty, wide(type, x.shape)}}, axis, out(type, 3)});
      expect_taken("stack.out", {Tensors{{x, wide(type, x.shape)}}, axis, out(type, 4)});
    }
    const Tensors uneven = {{x, wide(type, {3, 0, 5}), wide(type, {3, 4, 5}), x, x, x}};
    expect_taken("cat.out", {uneven, 1, out(type, 3)});
    expect_taken("stack.out", {Tensors{{wide(type, {}), wide(type, {})}}, 0, out(type, 1)});
    for (const Integers& pads : {Integers{1, 2}, {0, 3, 2, 0, 1, 1}, {}})
      expect_taken("constant_pad_nd.out", {x, pads, 1, out(type, 3)});
  }
  expect_taken("cat.out", {Tensors{{wide(i64, {2, 3}), wide(f16, {2, 1})}}, 1, out(f32, 2)});
  const Data image = wide(f32, {1, 3, 2, 2}).channels_last();
  expect_refused("cat.out", {Tensors{{image, image}}, 0, out(f32, 4).channels_last()}, "row-major");
  expect_refused("cat.out", {Tensors{{wide(f32, {2, 3}), wide(f32, {3, 3})}}, 1, out(f32, 2)},
                 "shape");
}

TEST(Joins, SplitAndUnbind) {
  for (const ScalarType type : moved_types) {
    const Data x = wide(type, {3, 7});
    const auto parts = [&](std::initializer_list<Integers> each) {
      Tensors outputs;
      for (const Integers& shape : each) outputs.list.push_back({type, shape, {}});
      return outputs;
    };
    expect_taken("split_copy.Tensor_out", {x, 3, -1, parts({{3, 3}, {3, 3}, {3, 1}})});
    expect_taken("split_with_sizes_copy.out",
                 {x, Integers{2, 0, 5}, 1, Tensors{{out(type, 2), out(type, 2), out(type, 2)}}});
    expect_taken("unbind_copy.int_out", {x, 0, parts({{7}, {7}, {7}})});
  }
}

TEST(Indexing, Takes) {
  for (const ScalarType type : moved_types) {
    const Data table = wide(type, {6, 19}), x = wide(type, {4, 6, 5});
    for (const ScalarType index : {i32, i64}) {
      for (const Integers& shape : {Integers{3}, {2, 4}, {0}}) {
        const Data indices = random_data(index, shape, 0, 5);
        expect_taken("embedding.out",
                     {table, indices, -1, false, false, out(type, shape.size() + 1)});
      }
      for (const int axis : {0, 1, -1})
        expect_taken("index_select.out", {x, axis, random_data(index, {7}, 0, 3), out(type, 3)});
      const Data rows = random_data(index, {2, 1}, -4, 3), columns = random_data(index, {3}, -5, 4);
      expect_taken("index.Tensor_out", {x, OptionalTensors{{rows}}, out(type, 4)});
      expect_taken("index.Tensor_out", {x, OptionalTensors{{rows, columns}}, out(type, 3)});
      expect_taken("index.Tensor_out", {x, OptionalTensors{{{}, rows, columns}}, out(type, 3)});
      expect_left("index.Tensor_out", {x, OptionalTensors{{rows, {}, columns}}, out(type, 3)},
                  "adjacent");
    }
    expect_taken("gather.out", {x, -1, random_data(i64, {4, 6, 9}, 0, 4), false, out(type, 3)});
    expect_taken("gather.out", {x, 0, random_data(i64, {7, 4, 5}, 0, 3), false, out(type, 3)});
    expect_left("index.Tensor_out", {x, OptionalTensors{{random_data(boolean, {4})}}, out(type, 3)},
                "mask");
  }
  const Data table = wide(f32, {6, 3});
  expect_refused("embedding.out", {table, Data{i64, {1}, {-1}}, -1, false, false, out(f32, 2)},
                 "negative");
  expect_refused("embedding.out", {table, Data{i64, {1}, {6}}, -1, false, false, out(f32, 2)}, "6");
  const OptionalTensors past = {{Data{i64, {1}, {0}}, Data{i64, {1}, {3}}}};
  expect_refused("index.Tensor_out", {table, past, out(f32, 1)}, "out of range");
}

TEST(Indexing, Put) {
  const Data rows = {i64, {3}, {2, -1, 2}}, columns = {i32, {2, 1}, {4, 0}};
  for (const ScalarType type : numbers) {
    const Data x = random_data(type, {4, 6, 5}), y = out(type, 3);
    const std::pair<OptionalTensors, Integers> cases[] = {{{{rows}}, {3, 6, 5}},
                                                          {{{{}, rows}}, {3, 1}},
                                                          {{{{}, rows, columns}}, {4, 2, 3}},
                                                          {{{rows, rows}}, {}}};
    for (const auto& [indices, shape] : cases) {
      for (const bool adds : {false, true})
        expect_taken("index_put.out", {x, indices, random_data(type, shape), adds, y});
    }
    const OptionalTensors positions = {{{}, Data{i64, {2}, {5, 1}}}};
    expect_taken("index_put_", {x, positions, random_data(type, {4, 2, 5}), false});
  }
  const Data x = random_data(f32, {3}), one = random_data(f32, {1}), y = out(f32, 1);
  expect_left("index_put.out", {x, OptionalTensors{{Data{boolean, {3}, {1, 0}}}}, one, false, y},
              "mask");
  expect_refused("index_put.out", {x, OptionalTensors{{Data{i64, {1}, {3}}}}, one, false, y}, "3");
}

TEST(Indexing, TopkAndBucketize) {
  for (const ScalarType type : {f32, f16, bf16, i32, i64, i8, u8}) {
    // No two are equal, since the stock kernel orders ties as it likes.
    Data x = {type, {4, 5, 6}, {}};
    for (int i = 0; i < 120; i++) x.values.push_back(i * 37 % 120);
    for (const int k : {0, 1, 4}) {
      for (const int axis : {0, -1}) {
        for (const bool largest : {false, true})
          expect_taken("topk.values", {x, k, axis, largest, true, out(type, 3), out(i64, 3)});
      }
    }
    const Data boundaries = {type, {5}, {3, 10, 10, 64, 100}};
    for (const bool is_right : {false, true}) {
      expect_taken("bucketize.Tensor_out", {x, boundaries, false, is_right, out(i64, 3)});
      expect_taken("bucketize.Tensor_out", {x, boundaries, true, is_right, out(i32, 3)});
    }
  }
  const Data x = {f32, {5}, {1, NAN, -HUGE_VALL, HUGE_VALL, 0}};
  expect_taken("topk.values", {x, 3, 0, true, true, out(f32, 1), out(i64, 1)});
  expect_refused("topk.values", {x, 6, 0, true, true, out(f32, 1), out(i64, 1)}, "out of range");
}

}  // namespace
