//===- Making.h - What the free functions share ---------------------------===//

#ifndef TENSOROPT_CLIENT_MAKING_H
#define TENSOROPT_CLIENT_MAKING_H

#include "Client/Internals.h"
#include "TensorOpt/Client/Ops.h"

#pragma GCC visibility push(hidden)
namespace tensor_opt::client {

/// Null if none of them has one.
inline Builder *builderOf(const Ops &operands) {
  for (Op operand : operands)
    if (operand.builder())
      return operand.builder();
  return nullptr;
}

inline Op reportError(Builder *builder, const std::string &message) {
  return builder ? builder->reportError(message) : Op();
}

/// `results`, or after an error `count` ops that stand for it.
inline Ops orErrors(Builder *builder, Ops results, size_t count) {
  if (results.size() != count)
    results.assign(count, reportError(builder, "wrong number of results"));
  return results;
}

inline Ops makeAll(Builder *builder, size_t count, const OpDescription &op) {
  builder = builder ? builder : builderOf(op.operands);
  return orErrors(builder, builder ? Internals::create(*builder, op) : Ops(),
                  count);
}

template <size_t Count>
std::array<Op, Count> makeArray(const OpDescription &op) {
  std::array<Op, Count> results;
  std::copy_n(makeAll(nullptr, Count, op).begin(), Count, results.begin());
  return results;
}

inline Op make(const OpDescription &op) { return makeAll(nullptr, 1, op)[0]; }

/// Any shape will do for an op that could not be made: its error comes first.
inline Shape shapeOf(Op op) {
  StatusOr<Shape> shape = op.shape();
  return shape.ok() ? *shape : Shape();
}

/// A number where it is known.
inline Size sizeOf(Op op, int64_t dimension) {
  int64_t size = shapeOf(op).sizes[dimension];
  return size == Shape::kDynamic ? Size(getDimensionSize(op, dimension)) : size;
}

/// `list`, or if it is empty `count` times `value`.
inline Dims orAll(const Dims &list, size_t count, int64_t value) {
  return list.empty() ? Dims(count, value) : list;
}

/// `count` numbers from `first` up.
inline Dims sequence(int64_t count, int64_t first = 0) {
  Dims list;
  for (int64_t i = 0; i < count; ++i)
    list.push_back(first + i);
  return list;
}

template <typename T>
std::vector<T> joined(std::vector<T> first, const std::vector<T> &second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// The name of a case of an enumeration.
template <typename Enum>
std::string nameOf(Enum value, std::initializer_list<const char *> names) {
  return size_t(value) < names.size() ? names.begin()[size_t(value)]
                                      : std::to_string(int(value));
}

/// All of a gather but its sizes.
inline OpDescription describeGather(Op operand, Op startIndices,
                                    const GatherDimensions &dimensions) {
  return {"gather",
          {operand, startIndices},
          {{"offset_dims", dimensions.offsetDims},
           {"collapsed_slice_dims", dimensions.collapsedSliceDims},
           {"operand_batching_dims", dimensions.operandBatchingDims},
           {"start_indices_batching_dims", dimensions.startIndicesBatchingDims},
           {"start_index_map", dimensions.startIndexMap},
           {"index_vector_dim", dimensions.indexVectorDim}}};
}

/// All of a generator but the shape of its bits.
inline OpDescription describeGenerator(RngAlgorithm algorithm, Op state) {
  return {"rng_bit_generator",
          {state},
          {{"algorithm", nameOf(algorithm, {"three_fry", "philox"})}},
          {},
          std::vector{shapeOf(state)}};
}

} // namespace tensor_opt::client
#pragma GCC visibility pop

#endif // TENSOROPT_CLIENT_MAKING_H
