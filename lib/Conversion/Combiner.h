//===- Combiner.h - The combiner of a reduction or a scan -----------------===//

#ifndef TENSOROPT_CONVERSION_COMBINER_H
#define TENSOROPT_CONVERSION_COMBINER_H

#include "Conversion/Lowering.h"

namespace mlir::topt {

/// Gives `addition`, with the marks by which `sum` fixes the order of its
/// terms.
Scalar keepOrder(Operation *sum, Scalar addition);

/// Combines accumulators. They have the types of the elements, except that a
/// plain sum, product, maximum or minimum of narrow floats accumulates in f32.
class CombinerRegion {
public:
  CombinerRegion(Lowering &l, Region &region);

  Scalars operator()(const Scalars &lhs, const Scalars &rhs) const;

  /// From elements to accumulators, and back.
  Scalars widen(const Scalars &elements) const;
  Scalars narrow(const Scalars &accumulators) const;
  /// The type of a tensor of the accumulators of input `input`.
  RankedTensorType getAccumulatorType(size_t input,
                                      ArrayRef<int64_t> shape) const;
  SmallVector<Type> getAccumulatorTypes(ArrayRef<int64_t> shape) const;

  bool isSum() const;
  /// Whether the schedules know it, and can share out its terms themselves.
  bool takesAnyOrder() const;
  /// The error of a block is at worst 2^-17 of its total in f32, and 2^-6 in
  /// bf16.
  static constexpr int64_t kWideBlock = 128, kNarrowBlock = 8;
  /// How many terms one accumulator can take and stay accurate, if it rounds.
  std::optional<int64_t> getBlockLength() const;

private:
  Lowering &l;
  Region &region;
  /// Null unless the region is one sum, product, maximum or minimum.
  Operation *plain = nullptr;
  Type elementType;
  bool widens = false;
};

/// The length of the largest blocks, each of `block` smaller ones, into which
/// `length` terms are cut.
int64_t getOutermostStep(MixedSize length, int64_t block);

/// What is combined: `length` terms for each point of `shape`.
struct Terms {
  MixedShape shape;
  MixedSize length;
  function_ref<Scalars(const Scalars &point, Scalar position)> read;
  /// Whether the terms of neighbouring points lie side by side.
  bool arePointsNeighbours = false;
};

/// Combines blocks of neighbouring terms, and then the totals of the blocks. So
/// the terms keep their order and `inits` count once, which is all that an
/// unknown combiner allows. Gives nothing where one accumulator for each point
/// is as accurate and as fast, or the schedules can cut it up themselves.
Values reduceInBlocks(Lowering &l, const CombinerRegion &combine,
                      ValueRange inits, const Terms &terms);

/// What is scanned. A row is a point of the dimensions other than the scan's.
struct Sequence {
  /// `?` if it is open.
  int64_t length;
  /// Gives accumulators.
  function_ref<Scalars(const Scalars &row, Scalar step)> read;
  function_ref<void(ValueRange outputs, const Scalars &row, Scalar step,
                    const Scalars &accumulators)>
      write;
};

} // namespace mlir::topt

#endif // TENSOROPT_CONVERSION_COMBINER_H
