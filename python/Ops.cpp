//===- Ops.cpp - The module tensor_opt.ops --------------------------------===//
//
// The functions of Ops.h in snake case. The fields of a structure become
// keyword arguments, and the cases of an enumeration strings.
//
//===----------------------------------------------------------------------===//

#include "Builder.h"

#include "llvm/ADT/StringExtras.h"

#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

namespace nb = nanobind;

namespace tensor_opt::client {

using namespace nb::literals;
using python::locate;
using python::Operand;
using python::toDims;
using python::toOps;
using Name = const std::string &;
using List = const Dims &;
using OpenList = const python::OpenSizes &;
using Region = const Computation &;

/// `names` are in the order of the cases.
template <typename Enum>
static Enum choose(Name name, llvm::ArrayRef<llvm::StringRef> names) {
  const llvm::StringRef *found = llvm::find(names, name);
  if (found == names.end())
    throw nb::value_error(("expected one of " + llvm::join(names, ", ") +
                           ", but received '" + name + "'")
                              .c_str());
  return Enum(found - names.begin());
}

/// Python needs no builder beside a list of ops.
static Builder *builderOf(const Ops &operands) {
  if (operands.empty() || !operands.front().builder())
    throw nb::value_error("expected at least one Op");
  return operands.front().builder();
}

/// A list that is empty unless it is given.
static auto list(const char *name) { return nb::arg(name) = nb::tuple(); }

/// `function`, with ops that are located at the line of Python that calls it.
template <typename Result, typename... Rest>
static auto located(Result (*function)(Builder *, Rest...)) {
  return [function](Builder &builder, Rest... rest) {
    return function(locate(&builder), rest...);
  };
}

static void defineSources(nb::module_ &ops) {
  ops.def("zero", located(zero), "builder"_a, "dtype"_a);
  ops.def("one", located(one), "builder"_a, "dtype"_a);
  ops.def("scalar_like", scalarLike, "prototype"_a, "value"_a);
  ops.def("iota",
          located(nb::overload_cast<Builder *, ElementType, int64_t>(iota)),
          "builder"_a, "dtype"_a, "size"_a);
  ops.def(
      "iota",
      [](Builder &builder, ElementType type, List sizes, int64_t dimension) {
        return iota(locate(&builder), {type, sizes}, dimension);
      },
      "builder"_a, "dtype"_a, "shape"_a, "dimension"_a);
  ops.def(
      "rng_bit_generator",
      [](Name algorithm, Op state, List sizes, ElementType type) {
        return rngBitGenerator(
            choose<RngAlgorithm>(algorithm, {"three_fry", "philox"}), state,
            {type, sizes});
      },
      "algorithm"_a, "state"_a, "shape"_a, "dtype"_a);
}

static void defineElementwise(nb::module_ &ops) {
  auto unary = [&](llvm::StringRef name, Op (*function)(Op)) {
    ops.def(llvm::convertToSnakeFromCamelCase(name).c_str(), function,
            "operand"_a);
  };
  auto binary = [&](llvm::StringRef name, Op (*function)(Op, Op, List)) {
    ops.def(
        llvm::convertToSnakeFromCamelCase(name).c_str(),
        [function](Operand lhs, Operand rhs, List dimensions) {
          Ops both = toOps({lhs, rhs});
          return function(both[0], both[1], dimensions);
        },
        "lhs"_a, "rhs"_a, list("broadcast_dimensions"));
  };
#define TOPT_UNARY_OP(function, name) unary(#function, client::function);
#define TOPT_BINARY_OP(function, name) binary(#function, client::function);
#include "TensorOpt/Client/ElementwiseOps.def"
  for (auto [name, function] : {std::pair("eq", &eq),
                                {"ne", &ne},
                                {"lt", &lt},
                                {"le", &le},
                                {"gt", &gt},
                                {"ge", &ge}})
    binary(name, function);

  ops.def(
      "compare",
      [](Operand lhs, Operand rhs, Name direction, List dimensions,
         bool totalOrder) {
        Ops both = toOps({lhs, rhs});
        return compare(
            both[0], both[1],
            choose<Comparison>(direction, {"eq", "ne", "lt", "le", "gt", "ge"}),
            dimensions, totalOrder);
      },
      "lhs"_a, "rhs"_a, "direction"_a, list("broadcast_dimensions"),
      "total_order"_a = false);
  ops.def(
      "select",
      [](Op predicate, Operand onTrue, Operand onFalse) {
        Ops choices = toOps({onTrue, onFalse});
        return client::select(predicate, choices[0], choices[1]);
      },
      "predicate"_a, "on_true"_a, "on_false"_a);
  auto ternary = [](Op (*function)(Op, Op, Op)) {
    return [function](Operand first, Operand second, Operand third) {
      Ops all = toOps({first, second, third});
      return function(all[0], all[1], all[2]);
    };
  };
  ops.def("clamp", ternary(clamp), "min"_a, "operand"_a, "max"_a);
  ops.def("fma", ternary(client::fma), "lhs"_a, "rhs"_a, "addend"_a);
  ops.def("convert_element_type", convertElementType, "operand"_a, "dtype"_a);
  ops.def("bitcast_convert_type", bitcastConvertType, "operand"_a, "dtype"_a);
  ops.def("reduce_precision", reducePrecision, "operand"_a, "exponent_bits"_a,
          "mantissa_bits"_a);
}

static void defineDataMovement(nb::module_ &ops) {
  ops.def("broadcast", broadcast, "operand"_a, "leading_sizes"_a);
  ops.def(
      "broadcast_in_dim",
      [](Op operand, OpenList sizes, List dimensions) {
        return broadcastInDim(operand, toDims(sizes), dimensions);
      },
      "operand"_a, "shape"_a, "dimensions"_a);
  ops.def(
      "reshape",
      [](Op operand, OpenList sizes) {
        return reshape(operand, toDims(sizes));
      },
      "operand"_a, "shape"_a);
  ops.def("transpose", transpose, "operand"_a, "permutation"_a);
  ops.def("reverse", reverse, "operand"_a, "dimensions"_a);
  ops.def(
      "concat_in_dim",
      [](const Ops &operands, int64_t dimension) {
        return concatInDim(builderOf(operands), operands, dimension);
      },
      "operands"_a, "dimension"_a);
  ops.def("pad", pad, "operand"_a, "value"_a, "low"_a, "high"_a,
          list("interior"));
  ops.def(
      "slice",
      [](Op operand, List start, OpenList limit, List strides) {
        return slice(operand, start, toDims(limit), strides);
      },
      "operand"_a, "start"_a, "limit"_a, list("strides"));
  ops.def(
      "slice_in_minor_dims",
      [](Op operand, List start, OpenList limit) {
        return sliceInMinorDims(operand, start, toDims(limit));
      },
      "operand"_a, "start"_a, "limit"_a);
  ops.def("dynamic_slice", dynamicSlice, "operand"_a, "start"_a, "sizes"_a);
  ops.def("dynamic_update_slice", dynamicUpdateSlice, "operand"_a, "update"_a,
          "start"_a);
  ops.def(
      "gather",
      [](Op operand, Op indices, List sizes, List offsets, List collapsed,
         List map, int64_t vector, List operandBatch, List indexBatch,
         bool sorted) {
        return gather(
            operand, indices,
            {offsets, collapsed, map, vector, operandBatch, indexBatch}, sizes,
            sorted);
      },
      "operand"_a, "start_indices"_a, "slice_sizes"_a, nb::kw_only(),
      list("offset_dims"), list("collapsed_slice_dims"),
      list("start_index_map"), "index_vector_dim"_a = 0,
      list("operand_batching_dims"), list("start_indices_batching_dims"),
      "indices_are_sorted"_a = false);
}

static void defineDynamicOps(nb::module_ &ops) {
  using SizeList = const std::vector<Size> &;
  ops.def("get_dimension_size", getDimensionSize, "operand"_a, "dimension"_a);
  ops.def("dynamic_broadcast_in_dim", dynamicBroadcastInDim, "operand"_a,
          "shape"_a, "dimensions"_a);
  ops.def("dynamic_reshape", dynamicReshape, "operand"_a, "shape"_a);
  ops.def("dynamic_iota", located(dynamicIota), "builder"_a, "dtype"_a,
          "shape"_a, "dimension"_a);
  ops.def(
      "dynamic_rng_bit_generator",
      [](Name algorithm, Op state, SizeList sizes, ElementType type) {
        return dynamicRngBitGenerator(
            choose<RngAlgorithm>(algorithm, {"three_fry", "philox"}), state,
            type, sizes);
      },
      "algorithm"_a, "state"_a, "shape"_a, "dtype"_a);
  ops.def("dynamic_pad", dynamicPad, "operand"_a, "value"_a, "low"_a, "high"_a,
          list("interior"));
  ops.def("sized_slice", sizedSlice, "operand"_a, "start"_a, "sizes"_a,
          list("strides"));
  ops.def(
      "dynamic_gather",
      [](Op operand, Op indices, SizeList sizes, List offsets, List collapsed,
         List map, int64_t vector, List operandBatch, List indexBatch) {
        return dynamicGather(
            operand, indices,
            {offsets, collapsed, map, vector, operandBatch, indexBatch}, sizes);
      },
      "operand"_a, "start_indices"_a, "shape"_a, nb::kw_only(),
      list("offset_dims"), list("collapsed_slice_dims"),
      list("start_index_map"), "index_vector_dim"_a = 0,
      list("operand_batching_dims"), list("start_indices_batching_dims"));
  ops.def("shape_assertion", shapeAssertion, "condition"_a, "message"_a,
          list("values"));
}

/// Defines `name` for one input and for a list of them. `function` takes lists
/// of inputs and of initial values.
template <typename... Rest, typename... Names>
static void defineVariadic(nb::module_ &ops, const char *name,
                           Ops (*function)(Builder *, const Ops &, const Ops &,
                                           Rest...),
                           const Names &...names) {
  auto many = [function](const Ops &inputs, const Ops &inits, Rest... rest) {
    return function(builderOf(inputs), inputs, inits, rest...);
  };
  auto single = [many](Op input, Op init, Rest... rest) {
    return many({input}, {init}, rest...).front();
  };
  ops.def(name, single, names...);
  ops.def(name, many, names...);
}

/// `Values` is one op or a list.
template <typename Values>
static void defineScatter(nb::module_ &ops) {
  ops.def(
      "scatter",
      [](const Values &input, Op indices, const Values &updates,
         Region combiner, List window, List inserted, List map, int64_t vector,
         List inputBatch, List indexBatch, bool sorted, bool unique) {
        ScatterDimensions dimensions{window, inserted,   map,
                                     vector, inputBatch, indexBatch};
        if constexpr (std::is_same_v<Values, Op>)
          return scatter(input, indices, updates, combiner, dimensions, sorted,
                         unique);
        else
          return scatter(builderOf(input), input, indices, updates, combiner,
                         dimensions, sorted, unique);
      },
      "input"_a, "indices"_a, "updates"_a, "combiner"_a, nb::kw_only(),
      list("update_window_dims"), list("inserted_window_dims"),
      list("scatter_dims_to_operand_dims"), "index_vector_dim"_a = 0,
      list("input_batching_dims"), list("scatter_indices_batching_dims"),
      "indices_are_sorted"_a = false, "unique_indices"_a = false);
}

static void defineOpsWithRegions(nb::module_ &ops) {
  defineVariadic(ops, "reduce", reduce, "input"_a, "init"_a, "combiner"_a,
                 "dimensions"_a);
  defineVariadic(
      ops, "reduce_window",
      +[](Builder *builder, const Ops &inputs, const Ops &inits,
          Region combiner, List sizes, List strides, List low, List high,
          List base, List window) {
        return reduceWindow(builder, inputs, inits, combiner, sizes,
                            {strides, low, high, base, window});
      },
      "input"_a, "init"_a, "combiner"_a, "window_sizes"_a, nb::kw_only(),
      list("strides"), list("padding_low"), list("padding_high"),
      list("base_dilations"), list("window_dilations"));
  defineVariadic(ops, "scan", scan, "input"_a, "init"_a, "combiner"_a,
                 "dimension"_a, "reverse"_a = false);
  defineScatter<Op>(ops);
  defineScatter<Ops>(ops);
  ops.def(
      "select_and_scatter",
      [](Op operand, Region select, List sizes, Op source, Op init,
         Region scatter, List strides, List low, List high) {
        return selectAndScatter(operand, select, sizes, {strides, low, high},
                                source, init, scatter);
      },
      "operand"_a, "select"_a, "window_sizes"_a, "source"_a, "init"_a,
      "scatter"_a, nb::kw_only(), list("strides"), list("padding_low"),
      list("padding_high"));
  ops.def("sort", sort, "inputs"_a, "comparator"_a, "dimension"_a = -1,
          "is_stable"_a = false);
  ops.def("top_k", topK, "operand"_a, "k"_a);

  ops.def("call", located(call), "builder"_a, "computation"_a, "operands"_a);
  ops.def("while_loop", whileLoop, "condition"_a, "body"_a, "inits"_a);
  ops.def("conditional", conditional, "selector"_a, "branches"_a, "operands"_a);
  using Result = std::pair<python::OpenSizes, ElementType>;
  ops.def(
      "custom_call",
      [](Builder &builder, Name callee, const Ops &operands,
         const std::vector<Result> &results, List parameters,
         bool hasSideEffect) {
        std::vector<Shape> shapes;
        for (const auto &[sizes, type] : results)
          shapes.push_back({type, toDims(sizes)});
        return customCall(locate(&builder), callee, operands, shapes,
                          parameters, hasSideEffect);
      },
      "builder"_a, "callee"_a, "operands"_a, "results"_a, nb::kw_only(),
      list("parameters"), "has_side_effect"_a = false);
  ops.def("optimization_barrier", optimizationBarrier, "operands"_a);
}

static void defineLinearAlgebra(nb::module_ &ops) {
  using ResultType = std::optional<ElementType>;
  ops.def("dot", dot, "lhs"_a, "rhs"_a);
  ops.def(
      "dot_general",
      [](Op lhs, Op rhs, List lhsContracting, List rhsContracting,
         List lhsBatch, List rhsBatch, ResultType type) {
        return dotGeneral(lhs, rhs,
                          {lhsContracting, rhsContracting, lhsBatch, rhsBatch},
                          type);
      },
      "lhs"_a, "rhs"_a, nb::kw_only(), list("lhs_contracting"),
      list("rhs_contracting"), list("lhs_batch"), list("rhs_batch"),
      "dtype"_a = nb::none());
  ops.def(
      "convolution",
      [](Op input, Op kernel, List strides, List low, List high, List base,
         List window, List inputs, List kernels, List outputs,
         const std::vector<bool> &reversal, int64_t featureGroups,
         int64_t batchGroups, ResultType type) {
        return convolution(input, kernel,
                           {{strides, low, high, base, window},
                            inputs,
                            kernels,
                            outputs,
                            reversal,
                            featureGroups,
                            batchGroups,
                            type});
      },
      "input"_a, "kernel"_a, nb::kw_only(), list("strides"),
      list("padding_low"), list("padding_high"), list("base_dilations"),
      list("window_dilations"), list("input_dimensions"),
      list("kernel_dimensions"), list("output_dimensions"),
      list("window_reversal"), "feature_group_count"_a = 1,
      "batch_group_count"_a = 1, "dtype"_a = nb::none());
  ops.def(
      "fft",
      [](Op operand, Name kind, List lengths) {
        return fft(operand,
                   choose<FftKind>(kind, {"fft", "ifft", "rfft", "irfft"}),
                   lengths);
      },
      "operand"_a, "kind"_a, "lengths"_a);

  ops.def("matrix_band_part",
          nb::overload_cast<Op, int64_t, int64_t>(matrixBandPart), "input"_a,
          "num_lower"_a, "num_upper"_a);
  ops.def("matrix_band_part", nb::overload_cast<Op, Op, Op>(matrixBandPart),
          "input"_a, "num_lower"_a, "num_upper"_a);
  ops.def("diag", diag, "input"_a, "batch_dims"_a = 0, "offset"_a = 0);
  ops.def("diag_part", diagPart, "input"_a, "batch_dims"_a = 0, "offset"_a = 0);
  ops.def("tridiagonal_solve", tridiagonalSolve, "lower"_a, "main"_a, "upper"_a,
          "rhs"_a, "pivoting"_a = true);
  ops.def("thomas_solve", thomasSolve, "lower"_a, "main"_a, "upper"_a, "rhs"_a);
  ops.def("cholesky", cholesky, "a"_a, "lower"_a);
  ops.def("lu", lu, "a"_a);
  ops.def(
      "triangular_solve",
      [](Op a, Op b, bool leftSide, bool lower, bool unitDiagonal,
         Name transposeA) {
        return triangularSolve(
            a, b, leftSide, lower, unitDiagonal,
            choose<Transposition>(transposeA,
                                  {"none", "transpose", "adjoint"}));
      },
      "a"_a, "b"_a, "left_side"_a, "lower"_a, "unit_diagonal"_a = false,
      "transpose_a"_a = "none");
}

} // namespace tensor_opt::client

void tensor_opt::python::defineOps(nb::module_ module) {
  client::defineSources(module);
  client::defineElementwise(module);
  client::defineDataMovement(module);
  client::defineDynamicOps(module);
  client::defineOpsWithRegions(module);
  client::defineLinearAlgebra(module);
}
