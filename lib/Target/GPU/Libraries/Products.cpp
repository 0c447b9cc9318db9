//===- Products.cpp - Large products go to cuBLAS -------------------------===//

#include "Dialect/Marks.h"
#include "Dialect/Structure/StructureOps.h"
#include "Runtime/Gpu/Call.h"
#include "Support/Remarks.h"
#include "Target/GPU/Libraries/Offload.h"

namespace mlir::topt {

using DeviceProduct = tensor_opt::runtime::Product;

/// Below these, what fusion saves outweighs a faster product.
static constexpr int64_t kMinLength = 256;
static constexpr double kMinMultiplications = 1 << 29;

namespace {
/// An operand as a batch of matrices.
struct Matrices {
  Matrices(Value operand, ArrayRef<int64_t> batching,
           ArrayRef<int64_t> contracting)
      : operand(operand), batching(batching), contracting(contracting) {
    for (auto [dimension, size] : llvm::enumerate(shapeOf(operand))) {
      if (llvm::is_contained(batching, int64_t(dimension))) {
        batch *= size;
      } else if (llvm::is_contained(contracting, int64_t(dimension))) {
        terms *= size;
      } else {
        lines *= size;
        free.push_back(int64_t(dimension));
      }
    }
  }

  Integers getOrder(bool hasTermsFirst) const {
    Integers order(batching);
    llvm::append_range(order, hasTermsFirst ? contracting : free);
    llvm::append_range(order, hasTermsFirst ? free : contracting);
    return order;
  }

  /// Transposes the operand unless it lies as one of the two orders, which
  /// costs little beside the product. Gives whether its terms come first.
  bool arrange(TensorBuilder &b, bool mayHaveTermsFirst) {
    if (llvm::is_sorted(getOrder(false)))
      return false;
    // The last dimension stays the last, if it can.
    bool hasTermsFirst =
        mayHaveTermsFirst && free.back() == rankOf(operand) - 1;
    if (!llvm::is_sorted(getOrder(hasTermsFirst)))
      operand = b.transpose(operand, getOrder(hasTermsFirst));
    return hasTermsFirst;
  }

  Value operand;
  Integers batching, contracting, free;
  int64_t batch = 1, lines = 1, terms = 1;
};
} // namespace

static std::optional<DeviceProduct::Type> getProductType(Type type) {
  if (type.isF16() || type.isBF16())
    return type.isF16() ? DeviceProduct::F16 : DeviceProduct::BF16;
  if (type.isF32() || type.isF64())
    return type.isF32() ? DeviceProduct::F32 : DeviceProduct::F64;
  if (type.isSignlessInteger(8) || type.isSignlessInteger(32))
    return type.isInteger(8) ? DeviceProduct::I8 : DeviceProduct::I32;
  return std::nullopt;
}

static bool isSupported(std::optional<DeviceProduct::Type> operands,
                        std::optional<DeviceProduct::Type> result) {
  using enum DeviceProduct::Type;
  if (operands == F16 || operands == BF16)
    return result == operands || result == F32;
  if (operands == I8)
    return result == I32;
  return (operands == F32 || operands == F64) && result == operands;
}

/// Whether `op` keeps to a band, of which cuBLAS knows nothing.
static bool skipsTiles(DotGeneralOp op) {
  return op.getLhs().getDefiningOp<structure::TermsOp>() ||
         op.getRhs().getDefiningOp<structure::TermsOp>() ||
         llvm::any_of(op->getUsers(), llvm::IsaPred<structure::NeededOp>);
}

Offloader::Values Offloader::offloadProduct(DotGeneralOp op) {
  Matrices lhs(op.getLhs(), op.getLhsBatchingDimensions(),
               op.getLhsContractingDimensions());
  Matrices rhs(op.getRhs(), op.getRhsBatchingDimensions(),
               op.getRhsContractingDimensions());
  auto operands = getProductType(elementOf(lhs.operand));
  auto result = getProductType(elementOf(op));
  // For integers, cuBLAS needs the terms last, and lines of whole words.
  bool isInteger = operands == DeviceProduct::I8;
  auto [least, most] = std::minmax({lhs.lines, lhs.terms, rhs.lines});
  if (skipsTiles(op) || marks::inOrder.get(op) ||
      elementOf(lhs.operand) != elementOf(rhs.operand) ||
      !isSupported(operands, result) || least < kMinLength ||
      std::max(most, lhs.batch) > INT32_MAX ||
      (isInteger && (lhs.terms % 4 != 0 || rhs.lines % 4 != 0)) ||
      double(op.getType().getNumElements()) * double(lhs.terms) <
          kMinMultiplications ||
      !has(tensor_opt::runtime::DeviceLibrary::Products))
    return {};

  explain(loc, "this {0}x{1}x{2} product is left to cuBLAS", lhs.lines,
          lhs.terms, rhs.lines);
  bool transposesLhs = lhs.arrange(*this, !isInteger);
  bool transposesRhs = !rhs.arrange(*this, !isInteger);
  return call(tensor_opt::runtime::gpu_calls::kMultiply,
              {lhs.operand, rhs.operand},
              {*operands, *result, lhs.batch, lhs.lines, rhs.lines, lhs.terms,
               transposesLhs, transposesRhs},
              op.getType());
}

} // namespace mlir::topt
