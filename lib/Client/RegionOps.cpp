//===- RegionOps.cpp - Ops that take computations -------------------------===//

#include "Client/Making.h"

namespace tensor_opt::client {

using Attributes = decltype(OpDescription::attributes);

/// An op that takes `others` for each of its inputs, and gives a result for
/// each. The dialect sees one list, and could not tell if the two were uneven.
static Ops combine(Builder *builder, const std::string &name, const Ops &inputs,
                   const Ops &between, const Ops &others,
                   const Computation &combiner, Attributes attributes) {
  Ops operands = joined(joined(inputs, between), others);
  if (inputs.size() != others.size())
    reportError(builder ? builder : builderOf(operands),
                name + ": has " + std::to_string(inputs.size()) +
                    " inputs, but " + std::to_string(others.size()) +
                    (between.empty() ? " inits" : " updates"));
  return makeAll(builder, inputs.size(),
                 {name, operands, std::move(attributes), {combiner}});
}

Ops scatter(Builder *builder, const Ops &inputs, Op indices, const Ops &updates,
            const Computation &combiner, const ScatterDimensions &dimensions,
            bool indicesAreSorted, bool uniqueIndices) {
  return combine(
      builder, "scatter", inputs, {indices}, updates, combiner,
      {{"update_window_dims", dimensions.updateWindowDims},
       {"inserted_window_dims", dimensions.insertedWindowDims},
       {"input_batching_dims", dimensions.inputBatchingDims},
       {"scatter_indices_batching_dims", dimensions.scatterIndicesBatchingDims},
       {"scatter_dims_to_operand_dims", dimensions.scatterDimsToOperandDims},
       {"index_vector_dim", dimensions.indexVectorDim},
       {"indices_are_sorted", indicesAreSorted},
       {"unique_indices", uniqueIndices}});
}

Op scatter(Op input, Op indices, Op updates, const Computation &combiner,
           const ScatterDimensions &dimensions, bool indicesAreSorted,
           bool uniqueIndices) {
  return scatter(nullptr, {input}, indices, {updates}, combiner, dimensions,
                 indicesAreSorted, uniqueIndices)[0];
}

Ops reduce(Builder *builder, const Ops &inputs, const Ops &inits,
           const Computation &combiner, const Dims &dimensions) {
  return combine(builder, "reduce", inputs, {}, inits, combiner,
                 {{"dimensions", dimensions}});
}

Op reduce(Op input, Op init, const Computation &combiner,
          const Dims &dimensions) {
  return reduce(nullptr, {input}, {init}, combiner, dimensions)[0];
}

static Attributes describe(const Dims &sizes, const Window &window) {
  size_t rank = sizes.size();
  return {{"window_dimensions", sizes},
          {"window_strides", orAll(window.strides, rank, 1)},
          {"padding_low", orAll(window.paddingLow, rank, 0)},
          {"padding_high", orAll(window.paddingHigh, rank, 0)}};
}

Ops reduceWindow(Builder *builder, const Ops &inputs, const Ops &inits,
                 const Computation &combiner, const Dims &windowSizes,
                 const Window &window) {
  size_t rank = windowSizes.size();
  return combine(
      builder, "reduce_window", inputs, {}, inits, combiner,
      joined(describe(windowSizes, window),
             {{"base_dilations", orAll(window.baseDilations, rank, 1)},
              {"window_dilations", orAll(window.windowDilations, rank, 1)}}));
}

Op reduceWindow(Op input, Op init, const Computation &combiner,
                const Dims &windowSizes, const Window &window) {
  return reduceWindow(nullptr, {input}, {init}, combiner, windowSizes,
                      window)[0];
}

Ops scan(Builder *builder, const Ops &inputs, const Ops &inits,
         const Computation &combiner, int64_t dimension, bool reverse) {
  return combine(builder, "scan", inputs, {}, inits, combiner,
                 {{"dimension", dimension}, {"reverse", reverse}});
}

Op scan(Op input, Op init, const Computation &combiner, int64_t dimension,
        bool reverse) {
  return scan(nullptr, {input}, {init}, combiner, dimension, reverse)[0];
}

Op selectAndScatter(Op operand, const Computation &select,
                    const Dims &windowSizes, const Window &window, Op source,
                    Op init, const Computation &scatter) {
  if (!window.baseDilations.empty() || !window.windowDilations.empty())
    return reportError(operand.builder(),
                       "selectAndScatter(" + shapeOf(operand).str() +
                           "): its window takes no dilations");
  return make({"select_and_scatter",
               {operand, source, init},
               describe(windowSizes, window),
               {select, scatter}});
}

Ops sort(const Ops &inputs, const Computation &comparator, int64_t dimension,
         bool isStable) {
  if (dimension == -1 && !inputs.empty())
    dimension += shapeOf(inputs[0]).rank();
  return makeAll(nullptr, inputs.size(),
                 {"sort",
                  inputs,
                  {{"dimension", dimension}, {"is_stable", isStable}},
                  {comparator}});
}

Ops call(Builder *builder, const Computation &computation,
         const Ops &operands) {
  return orErrors(builder, Internals::call(*builder, computation, operands),
                  computation.resultShapes().size());
}

Ops whileLoop(const Computation &condition, const Computation &body,
              const Ops &inits) {
  return makeAll(nullptr, inits.size(),
                 {"while", inits, {}, {condition, body}});
}

Ops conditional(Op selector, const std::vector<Computation> &branches,
                const Ops &operands) {
  if (shapeOf(selector).elementType == PRED) {
    if (branches.size() != 2)
      reportError(selector.builder(),
                  "conditional: a predicate chooses between 2 branches, but "
                  "there are " +
                      std::to_string(branches.size()));
    selector = convertElementType(~selector, S32);
  }
  size_t count = branches.empty() ? 1 : branches[0].resultShapes().size();
  return makeAll(nullptr, count,
                 {"case", joined({selector}, operands), {}, branches});
}

} // namespace tensor_opt::client
