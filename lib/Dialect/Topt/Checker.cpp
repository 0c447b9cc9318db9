//===- Checker.cpp - Checks that verifiers and inference share ------------===//

#include "Dialect/Topt/Checker.h"

#include "TensorOpt/Dialect/Ops.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/SmallBitVector.h"

namespace mlir::topt {

bool mergeShape(MutableArrayRef<int64_t> shape, ArrayRef<int64_t> other) {
  if (failed(verifyCompatibleShape(shape, other)))
    return false;
  for (size_t d : llvm::seq(shape.size()))
    shape[d] = mergeSizes(shape[d], other[d]);
  return true;
}

bool isBounded(ArrayRef<int64_t> shape) {
  int64_t product = 1;
  for (int64_t size : shape)
    if (size > 0 &&
        (llvm::MulOverflow(product, size, product) || product > MaxSize))
      return false;
  return true;
}

bool haveCompatibleShapes(TypeRange lhs, TypeRange rhs) {
  return succeeded(verifyCompatibleShapes(lhs, rhs));
}

bool areCompatible(TypeRange lhs, TypeRange rhs) {
  return llvm::equal(lhs, rhs, [](Type left, Type right) {
    return left == right ||
           (isTensorOf(left, AnyKind) && isTensorOf(right, AnyKind) &&
            getElementTypeOrSelf(left) == getElementTypeOrSelf(right) &&
            succeeded(verifyCompatibleShape(left, right)));
  });
}

Diagnostic &operator<<(Diagnostic &diagnostic, List list) {
  diagnostic << "[";
  llvm::interleave(
      list.values,
      [&](int64_t value) {
        if (ShapedType::isDynamic(value))
          diagnostic << "?";
        else
          diagnostic << value;
      },
      [&] { diagnostic << ", "; });
  return diagnostic << "]";
}

Diagnostic &operator<<(Diagnostic &diagnostic, Types list) {
  return diagnostic << "(" << list.types << ")";
}

//===----------------------------------------------------------------------===//
// Operands
//===----------------------------------------------------------------------===//

bool Checker::scalar(StringRef name, Value value) const {
  return that(rankOf(value) == 0, name, " must be a scalar, but has shape ",
              List{shapeOf(value)});
}

bool Checker::minimumRank(StringRef name, Value value, int64_t rank) const {
  return that(rankOf(value) >= rank, name, " must have rank ", rank,
              " or more, but has shape ", List{shapeOf(value)});
}

bool Checker::square(StringRef name, Value value) const {
  ArrayRef<int64_t> shape = shapeOf(value);
  return minimumRank(name, value, 2) &&
         that(sizesAgree(shape.end()[-2], shape.back()), name,
              " must hold square matrices, but has shape ", List{shape});
}

bool Checker::sameElement(StringRef names, ValueRange values) const {
  return llvm::all_of(values, [&](Value value) {
    return that(elementOf(value) == elementOf(values[0]), names,
                " must have one element type, but have ", elementOf(values[0]),
                " and ", elementOf(value));
  });
}

bool Checker::sameShape(StringRef names, ValueRange values,
                        Sizes &shape) const {
  if (!that(!values.empty(), names, " must not be empty"))
    return false;
  shape = Sizes(shapeOf(values[0]));
  return llvm::all_of(values.drop_front(), [&](Value value) {
    return that(mergeShape(shape, shapeOf(value)), names,
                " must have one shape, but have ", List{shape}, " and ",
                List{shapeOf(value)});
  });
}

static bool isI64Scalar(Value value) {
  return rankOf(value) == 0 && elementOf(value).isSignlessInteger(64);
}

bool Checker::sizesFor(ValueRange given, TypeRange results) const {
  return that(given.size() == countUnknownSizes(results) &&
                  llvm::all_of(given, isI64Scalar),
              "needs an 'i64' scalar for each '?' of ", Types{results},
              ", but is given ", Types{given.getTypes()});
}

bool Checker::openResult(Value result, ValueRange given) const {
  return that(!typeOf(result).hasStaticShape(),
              "result must have a '?', but has shape ",
              List{shapeOf(result)}) &&
         sizesFor(given, result.getType());
}

bool Checker::i64Scalars(StringRef name, ValueRange values) const {
  return that(llvm::all_of(values, isI64Scalar), name,
              " must be 'i64' scalars, but are ", Types{values.getTypes()});
}

bool Checker::startIndices(Value operand, ValueRange indices) const {
  return that(int64_t(indices.size()) == rankOf(operand),
              "needs a start index for each dimension of shape ",
              List{shapeOf(operand)}, ", but has ", indices.size()) &&
         llvm::all_of(indices, [&](Value index) {
           return scalar("start index", index);
         });
}

bool Checker::broadcast(Value operand, Value result,
                        ArrayRef<int64_t> list) const {
  ArrayRef<int64_t> from = shapeOf(operand), to = shapeOf(result);
  auto reaches = [&](int64_t size, int64_t d) {
    return size == 1 || sizesAgree(size, to[d]);
  };
  return sameElement("operand and result", {operand, result}) &&
         count("dimensions", list.size(), from.size()) &&
         dimensions("dimensions", list, to.size()) &&
         that(llvm::equal(from, list, reaches), "cannot broadcast shape ",
              List{from}, " to ", List{to}, " along dimensions ", List{list});
}

bool Checker::generatorState(Value state, Value next) const {
  RankedTensorType type = typeOf(state);
  bool isValid = type.getElementType().isUnsignedInteger(64) &&
                 type.getRank() == 1 &&
                 (sizesAgree(type.getDimSize(0), 2) || type.getDimSize(0) == 3);
  return that(isValid, "state must be a vector of 2 or 3 'ui64', but is ",
              type) &&
         that(areCompatible(type, next.getType()), "next state must be ", type,
              ", but is ", next.getType());
}

//===----------------------------------------------------------------------===//
// Attributes
//===----------------------------------------------------------------------===//

bool Checker::count(StringRef name, size_t actual, int64_t expected) const {
  return that(int64_t(actual) == expected, name, " must have length ", expected,
              ", but has length ", actual);
}

bool Checker::entries(StringRef name, ArrayRef<int64_t> list, int64_t length,
                      int64_t minimum) const {
  return count(name, list.size(), length) &&
         llvm::all_of(list, [&](int64_t entry) {
           return that(entry >= minimum, name, " must hold nothing below ",
                       minimum, ", but holds ", entry) &&
                  that(entry <= MaxSize, name,
                       " must hold nothing above 2^48, but holds ", entry);
         });
}

bool Checker::dimension(StringRef name, int64_t dimension, int64_t rank) const {
  return that(dimension >= 0 && dimension < rank, name, " names dimension ",
              dimension, ", but the rank is ", rank);
}

bool Checker::dimensions(StringRef name, ArrayRef<int64_t> list, int64_t rank,
                         ArrayRef<int64_t> more) const {
  llvm::SmallBitVector seen(rank);
  for (int64_t d : llvm::concat<const int64_t>(list, more)) {
    if (!dimension(name, d, rank) ||
        !that(!seen[d], name, " names dimension ", d, " twice"))
      return false;
    seen.set(d);
  }
  return true;
}

bool Checker::increasing(StringRef name, ArrayRef<int64_t> list) const {
  return that(llvm::is_sorted(list), name, " must be increasing, but is ",
              List{list});
}

bool Checker::permutation(StringRef name, ArrayRef<int64_t> list,
                          int64_t rank) const {
  return count(name, list.size(), rank) && dimensions(name, list, rank);
}

bool Checker::paired(StringRef name, Value lhs, ArrayRef<int64_t> lhsDimensions,
                     Value rhs, ArrayRef<int64_t> rhsDimensions) const {
  auto agree = [&](int64_t left, int64_t right) {
    return sizesAgree(shapeOf(lhs)[left], shapeOf(rhs)[right]);
  };
  return that(llvm::equal(lhsDimensions, rhsDimensions, agree), name,
              " dimensions must pair up with equal sizes, but are ",
              List{lhsDimensions}, " of shape ", List{shapeOf(lhs)}, " and ",
              List{rhsDimensions}, " of shape ", List{shapeOf(rhs)});
}

//===----------------------------------------------------------------------===//
// Windows
//===----------------------------------------------------------------------===//

bool Checker::dilate(int64_t &size, int64_t dilation) const {
  if (size <= 1)
    return true;
  if (!that(dilation <= (MaxSize - 1) / (size - 1), "spreads ", size,
            " elements ", dilation, " apart, which is more than 2^48 in all"))
    return false;
  size = (size - 1) * dilation + 1;
  return true;
}

bool Checker::slide(WindowAxis axis, int64_t &positions) const {
  if (!dilate(axis.size, axis.baseDilation) ||
      !dilate(axis.window, axis.windowDilation))
    return false;
  if (ShapedType::isDynamic(axis.size) || ShapedType::isDynamic(axis.window)) {
    positions = ShapedType::kDynamic;
    return true;
  }
  int64_t padded = axis.low + axis.size + axis.high;
  bool fits = padded > 0 && axis.window <= padded;
  positions = fits ? (padded - axis.window) / axis.stride + 1 : 0;
  return true;
}

//===----------------------------------------------------------------------===//
// Regions
//===----------------------------------------------------------------------===//

bool Checker::signature(const Twine &name, Region &region, TypeRange arguments,
                        TypeRange results) const {
  Block &block = region.front();
  TypeRange taken = block.getArgumentTypes();
  Operation &last = block.back();
  return that(areCompatible(taken, arguments), name, " must take ",
              Types{arguments}, ", but takes ", Types{taken}) &&
         that(isa<YieldOp>(last), name, " must end in 'topt.yield'") &&
         that(areCompatible(last.getOperandTypes(), results), name,
              " must yield ", Types{results}, ", but yields ",
              Types{last.getOperandTypes()});
}

bool Checker::combiner(StringRef name, Region &region,
                       ValueRange inputs) const {
  SmallVector<Type> scalars;
  for (Value input : inputs)
    scalars.push_back(scalarOf(elementOf(input)));
  SmallVector<Type> arguments(scalars);
  arguments.append(scalars);
  return signature(name, region, arguments, scalars);
}

} // namespace mlir::topt
