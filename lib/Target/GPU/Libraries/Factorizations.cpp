//===- Factorizations.cpp - Factorisations go to cuSOLVER -----------------===//
//
// What a failure, a NaN or a value near overflow gives is part of our contract,
// and not of the library's. So each call is checked on the device, and in those
// rare cases the op runs again as it was, on the host.
//
//===----------------------------------------------------------------------===//

#include "Conversion/LinearAlgebra/LinearAlgebra.h"
#include "Dialect/Kernel/LapackCall.h"
#include "Runtime/Gpu/Call.h"
#include "Support/Remarks.h"
#include "Support/Types.h"
#include "Target/GPU/Libraries/Offload.h"

namespace mlir::topt {

using tensor_opt::runtime::Factorization;

namespace {

/// A call of `topt_lapack`. Each tensor is a batch of matrices.
class Factorer : Offloader {
public:
  Factorer(const Offloader &base, ArrayRef<int64_t> parameters)
      : Offloader(base), routine(LapackRoutine(parameters[0])),
        flags(parameters[1]), batch(parameters[2]),
        buffers(parameters.drop_front(3)) {}

  /// Whether a library has the routine, and would beat a trip to the host.
  bool isWorthIt() const;
  Values run(Operation *op);

private:
  Integers getShape(size_t buffer) const {
    return {batch, buffers[3 * buffer + 1], buffers[3 * buffer + 2]};
  }
  Value flip(Value matrices) { return transpose(matrices, {0, 2, 1}); }

  /// The library sees each tensor as its transpose.
  Values callLibrary(Factorization::Routine which, int64_t itsFlags,
                     ValueRange operands, TypeRange results);
  /// With the tensors transposed on both sides.
  Values callFlipped(Factorization::Routine which, ValueRange operands,
                     ArrayRef<RankedTensorType> results);
  Values compute(ValueRange operands, ArrayRef<RankedTensorType> results);
  Values computeSvd(Value a, ArrayRef<RankedTensorType> results);
  bool reflectsByLoop() const;

  Value sumMagnitudes(Value matrices, ArrayRef<int64_t> dimensions);
  Value isModerate(Value matrices);
  Value isFinite(Value matrices);

  LapackRoutine routine;
  int64_t flags, batch;
  ArrayRef<int64_t> buffers;
};

} // namespace

bool Factorer::isWorthIt() const {
  // The host is done with so few before the library has begun.
  constexpr int64_t kFewElements = 1024;
  using enum LapackRoutine;
  // The workspace of a larger decomposition is too much to count in 32 bits.
  constexpr int64_t kLargestDecomposition = 16384;
  if (llvm::is_contained({Syevd, Gesdd, Gesvd}, routine) &&
      std::min(buffers[1], buffers[2]) > kLargestDecomposition)
    return false;
  for (size_t buffer : llvm::seq(buffers.size() / 3))
    if (!llvm::isInt<32>(ShapedType::getNumElements(getShape(buffer))))
      return false;
  int64_t elements = ShapedType::getNumElements(getShape(0));
  return llvm::is_contained({Potrf, Getrf, Trsm}, routine) ||
         (llvm::is_contained({Geqrf, Orgqr, Ormqr, Syevd, Gesdd, Gesvd},
                             routine) &&
          elements > kFewElements);
}

Offloader::Values Factorer::callLibrary(Factorization::Routine which,
                                        int64_t itsFlags, ValueRange operands,
                                        TypeRange results) {
  Integers parameters = getLapackParameters(routine, itsFlags, /*batchRank=*/1,
                                            operands.getTypes(), results);
  parameters[0] = which;
  for (size_t i = 3; i < parameters.size(); i += 3)
    std::swap(parameters[i + 1], parameters[i + 2]);
  return call(tensor_opt::runtime::gpu_calls::kFactor, operands, parameters,
              results);
}

static RankedTensorType flipType(RankedTensorType type) {
  ArrayRef<int64_t> shape = type.getShape();
  return type.clone({shape[0], shape[2], shape[1]});
}

Offloader::Values Factorer::callFlipped(Factorization::Routine which,
                                        ValueRange operands,
                                        ArrayRef<RankedTensorType> results) {
  auto flipAll = [&](ValueRange values) -> Values {
    return llvm::map_to_vector(values,
                               [&](Value value) { return flip(value); });
  };
  return flipAll(
      callLibrary(which, flags, flipAll(operands),
                  SmallVector<Type>(llvm::map_range(results, flipType))));
}

Offloader::Values Factorer::computeSvd(Value a,
                                       ArrayRef<RankedTensorType> results) {
  int64_t m = shapeOf(a)[1], n = shapeOf(a)[2];
  RankedTensorType u = results[1], vt = results[2];
  if (std::max(m, n) <= Factorization::kSmall) {
    Values all = callFlipped(Factorization::Gesvdj, a,
                             {results[0], u.clone({batch, m, m}),
                              u.clone({batch, n, n}), results[3]});
    return {all[0], slice(all[1], 2, 0, u.getDimSize(2)),
            slice(conjugate(flip(all[2])), 1, 0, vt.getDimSize(1)), all[3]};
  }
  if (m >= n)
    return callFlipped(Factorization::Gesvd, a, results);
  Values all = callFlipped(Factorization::Gesvd, flip(a),
                           {results[0], flipType(vt), flipType(u), results[3]});
  return {all[0], flip(all[2]), flip(all[1]), all[3]};
}

/// A call of the library takes about as long as this many reflections.
bool Factorer::reflectsByLoop() const {
  constexpr int64_t kReflectionsForCall = 8, kMostReflections = 128;
  return getShape(1)[1] <=
         std::min(kReflectionsForCall * (batch - 1), kMostReflections);
}

Offloader::Values Factorer::compute(ValueRange operands,
                                    ArrayRef<RankedTensorType> results) {
  using namespace LapackFlags;
  GraphShape shape = sizesOf(operands[0]);
  auto compareIndices = [&](Comparison direction) {
    Value row = iota(b.getI32Type(), shape, 1);
    return compare(direction, row, iota(b.getI32Type(), shape, 2));
  };
  switch (routine) {
  case LapackRoutine::Potrf: {
    Values all = callFlipped(Factorization::Potrf, operands, results);
    Value zeros = splatLike(all[0], 0);
    return {
        select(compareIndices(flags & Lower ? Comparison::GE : Comparison::LE),
               all[0], zeros),
        all[1]};
  }
  case LapackRoutine::Getrf: {
    Values all = callFlipped(Factorization::Getrf, operands, results);
    return {all[0], apply<SubOp>(all[1], splatLike(all[1], 1)), all[2]};
  }
  case LapackRoutine::Trsm:
    // The opposite side and triangle make up for the transposes.
    return callLibrary(Factorization::Trsm, flags ^ (Left | Lower), operands,
                       results[0]);
  case LapackRoutine::Geqrf:
    return callFlipped(Factorization::Geqrf, operands, results);
  case LapackRoutine::Orgqr:
    if (!reflectsByLoop())
      return callFlipped(Factorization::Orgqr, operands, results);
    return {reflect(
        operands[0], operands[1],
        convert(compareIndices(Comparison::EQ), elementOf(operands[0])), Left)};
  case LapackRoutine::Ormqr:
    if (!reflectsByLoop())
      return callFlipped(Factorization::Ormqr, operands, results);
    return {reflect(operands[0], operands[1], operands[2], flags)};
  case LapackRoutine::Syevd:
    return callFlipped(Factorization::Syevd, operands, results);
  default:
    return computeSvd(operands[0], results);
  }
}

Value Factorer::sumMagnitudes(Value matrices, ArrayRef<int64_t> dimensions) {
  return sum(AbsOp::create(b, loc, matrices), dimensions);
}

/// Whether each matrix is 0, or has a size whose square is far from overflow
/// and underflow.
Value Factorer::isModerate(Value matrices) {
  Value sizes = sumMagnitudes(matrices, {1, 2});
  double limit = elementOf(sizes).isF64() ? 0x1p400 : 0x1p50;
  auto is = [&](Comparison direction, double bound) {
    return compare(direction, sizes, splatLike(sizes, bound));
  };
  Value isNotTiny = is(Comparison::GT, 1 / limit);
  isNotTiny = apply<OrOp>(isNotTiny, is(Comparison::EQ, 0));
  Value fits = apply<AndOp>(isNotTiny, is(Comparison::LT, limit));
  Value count = sum(convert(fits, b.getI32Type()), {0});
  return compare(Comparison::EQ, count, splatLike(count, double(batch)));
}

Value Factorer::isFinite(Value matrices) {
  Value size = sumMagnitudes(matrices, {0, 1, 2});
  return compare(Comparison::LT, size, splatLike(size, INFINITY));
}

Offloader::Values Factorer::run(Operation *op) {
  auto widen = [](Value value) { return getArithmeticType(elementOf(value)); };
  Values operands;
  for (Value operand : op->getOperands())
    operands.push_back(
        reshapeTo(convert(operand, widen(operand)), getShape(operands.size())));
  SmallVector<RankedTensorType> types;
  for (Value result : op->getResults())
    types.push_back(RankedTensorType::get(
        getShape(operands.size() + types.size()), widen(result)));

  Value isSound = isModerate(operands[0]);
  auto require = [&](Value condition) {
    isSound = apply<AndOp>(isSound, condition);
  };
  // On a NaN, a routine that searches or iterates may never end.
  if (routine != LapackRoutine::Trsm)
    operands[0] = select(broadcast(isSound, sizesOf(operands[0])), operands[0],
                         splatLike(operands[0], 0));
  Values results = compute(operands, types);
  for (Value tensor : llvm::concat<Value>(llvm::drop_begin(operands), results))
    if (!elementOf(tensor).isInteger() && typeOf(tensor).getNumElements() > 0)
      require(isFinite(tensor));
  if (Value info = results.back(); elementOf(info).isInteger()) {
    Value failures = sumMagnitudes(info, {0, 1, 2});
    require(compare(Comparison::EQ, failures, splatLike(failures, 0)));
  }

  auto choice = CaseOp::create(b, loc, op->getResultTypes(),
                               convert(isSound, b.getI32Type()), 2);
  fill(choice.getBranches()[0], {},
       [&](ValueRange) -> Values { return b.clone(*op)->getResults(); });
  fill(choice.getBranches()[1], {}, [&](ValueRange) {
    for (auto [result, original] : llvm::zip_equal(results, op->getResults()))
      result =
          reshapeTo(convert(result, elementOf(original)), shapeOf(original));
    return results;
  });
  return choice.getResults();
}

Offloader::Values Offloader::offloadFactorization(Operation *op) {
  Integers parameters = getLapackCall(op);
  if (parameters.empty())
    return {};
  Factorer factorer(*this, parameters);
  if (!factorer.isWorthIt() ||
      !has(tensor_opt::runtime::DeviceLibrary::Factorizations))
    return {};
  explain(loc, "this factorisation or solve stays on the device; the host does "
               "it again only if it fails, or if a value is extreme");
  return factorer.run(op);
}

} // namespace mlir::topt
