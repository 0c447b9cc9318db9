//===- Renamed.cpp - Ops that change only their spelling ------------------===//

#include "Import/Handlers/Builtins.h"

using namespace mlir;
using namespace mlir::topt;

namespace {

enum class Kind : uint8_t {
  List,
  OptionalList,
  Integer,
  /// A field of dimension numbers, whose text leaves out a 0.
  OptionalInteger,
  Flag,
  /// Its fields are read as attributes from here on.
  Fields,
};
using enum Kind;

struct Attr {
  Kind kind;
  StringRef from, to = from;
};

struct Row {
  StringRef from, to;
  std::vector<Attr> attributes = {};
};

} // namespace

static void copyAttribute(ForeignOp &op, const Attr &attr) {
  switch (attr.kind) {
  case List:
    return op.set(attr.to, op.list(attr.from));
  case OptionalList:
    return op.set(attr.to, op.list(attr.from, 0, 0));
  case Integer:
    return op.setInteger(attr.to, op.integer(attr.from));
  case OptionalInteger:
    return op.setInteger(attr.to, op.integer(attr.from, 0));
  case Flag:
    return op.setFlag(attr.to, op.flag(attr.from));
  case Fields:
    return op.unpack(attr.from);
  }
}

static std::vector<Row> getRows() {
  // clang-format off
  return {
      {"stablehlo.bitcast_convert", "topt.bitcast"},
      {"stablehlo.broadcast_in_dim", "topt.broadcast",
       {{List, "broadcast_dimensions", "dimensions"}}},
      {"stablehlo.case", "topt.case"},
      {"stablehlo.concatenate", "topt.concatenate", {{Integer, "dimension"}}},
      {"stablehlo.dynamic_slice", "topt.dynamic_slice", {{List, "slice_sizes"}}},
      {"stablehlo.dynamic_update_slice", "topt.dynamic_update_slice"},
      {"stablehlo.gather", "topt.gather",
       {{Fields, "dimension_numbers"},
        {OptionalList, "offset_dims"},
        {OptionalList, "collapsed_slice_dims"},
        {OptionalList, "operand_batching_dims"},
        {OptionalList, "start_indices_batching_dims"},
        {OptionalList, "start_index_map"},
        {OptionalInteger, "index_vector_dim"},
        {List, "slice_sizes"},
        {Flag, "indices_are_sorted"}}},
      {"stablehlo.iota", "topt.iota", {{Integer, "iota_dimension", "dimension"}}},
      {"stablehlo.optimization_barrier", "topt.optimization_barrier"},
      {"stablehlo.pad", "topt.pad",
       {{List, "edge_padding_low", "low"},
        {List, "edge_padding_high", "high"},
        {List, "interior_padding", "interior"}}},
      {"stablehlo.reshape", "topt.reshape"},
      {"stablehlo.reverse", "topt.reverse", {{List, "dimensions"}}},
      {"stablehlo.scatter", "topt.scatter",
       {{Fields, "scatter_dimension_numbers"},
        {OptionalList, "update_window_dims"},
        {OptionalList, "inserted_window_dims"},
        {OptionalList, "input_batching_dims"},
        {OptionalList, "scatter_indices_batching_dims"},
        {OptionalList, "scatter_dims_to_operand_dims"},
        {OptionalInteger, "index_vector_dim"},
        {Flag, "indices_are_sorted"},
        {Flag, "unique_indices"}}},
      {"stablehlo.slice", "topt.slice",
       {{List, "start_indices", "start"},
        {List, "limit_indices", "limit"},
        {List, "strides", "stride"}}},
      {"stablehlo.transpose", "topt.transpose", {{List, "permutation"}}},
      {"stablehlo.while", "topt.while"},
      {"chlo.top_k", "topt.top_k", {{Integer, "k"}}},
  };
  // clang-format on
}

void Builtins::addRenamed() {
  for (const Row &row : getRows())
    ops[row.from] = {Needs::Ranks, [row](ForeignOp &op) {
                       for (const Attr &attr : row.attributes)
                         copyAttribute(op, attr);
                       return op.become(row.to);
                     }};
}
