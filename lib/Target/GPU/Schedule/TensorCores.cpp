//===- TensorCores.cpp - Products of fragments, by a whole warp -----------===//

#include "Target/GPU/Schedule/TensorCores.h"

#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt::simt {

/// A set of narrow types.
enum : uint8_t { kF16 = 1, kBF16 = 2, kSigned = 4, kUnsigned = 8 };

/// Those that hold every value that `value` can have.
static unsigned getExactTypes(Value value, int depth = 0) {
  constexpr int kMostDepth = 8;
  Type type = value.getType();
  if (type.isF16() || type.isBF16())
    return type.isF16() ? kF16 : kBF16;
  if (matchPattern(value, m_AnyZeroFloat()) || matchPattern(value, m_Zero()))
    return kF16 | kBF16 | kSigned | kUnsigned;
  auto result = dyn_cast<OpResult>(value);
  if (!result || depth == kMostDepth)
    return 0;
  auto follow = [&](Value source) { return getExactTypes(source, depth + 1); };
  auto getYielded = [&](Block &block, OpResult from) {
    return follow(block.getTerminator()->getOperand(from.getResultNumber()));
  };
  auto isByte = [](Value source) {
    return source.getType().getIntOrFloatBitWidth() <= 8;
  };
  return TypeSwitch<Operation *, unsigned>(result.getOwner())
      .Case([&](arith::ExtFOp op) { return follow(op.getIn()); })
      .Case([&](arith::ExtSIOp op) { return isByte(op.getIn()) ? kSigned : 0; })
      .Case(
          [&](arith::ExtUIOp op) { return isByte(op.getIn()) ? kUnsigned : 0; })
      .Case<arith::SIToFPOp, arith::UIToFPOp>(
          [&](auto op) { return isByte(op.getIn()) ? kF16 | kBF16 : 0; })
      .Case([&](arith::SelectOp op) {
        return follow(op.getTrueValue()) & follow(op.getFalseValue());
      })
      .Case([&](scf::IfOp op) {
        return getYielded(*op.thenBlock(), result) &
               getYielded(*op.elseBlock(), result);
      })
      .Case([&](kernel::ReadOp op) {
        auto map = op.getSource().getDefiningOp<kernel::StageOp>();
        return map && !map.isReduction()
                   ? getYielded(*map.getBody(), cast<OpResult>(op.getSource()))
                   : 0;
      })
      .Default(0U);
}

std::optional<TensorCores> TensorCores::of(const StageInfo &stage) {
  const Product &product = *stage.getProduct();
  Sides<unsigned> types{getExactTypes(product.rowOperand),
                        getExactTypes(product.columnOperand)};
  Type sum = product.rowOperand.getType();
  Builder b(sum.getContext());
  TensorCores cores;
  // They round sums of floats worse than f32 does, which only a program that
  // has a 16-bit factor cannot tell.
  if (unsigned both = types[0] & types[1] & (kF16 | kBF16);
      sum.isF32() && (both == kF16 || both == kBF16)) {
    cores.element = both == kF16 ? b.getF16Type() : b.getBF16Type();
    return cores;
  }
  if (!sum.isInteger(32) || !(types[0] & (kSigned | kUnsigned)) ||
      !(types[1] & (kSigned | kUnsigned)))
    return std::nullopt;
  cores.element = b.getI8Type();
  cores.isUnsigned = {!(types[0] & kSigned), !(types[1] & kSigned)};
  return cores;
}

/// `ldmatrix` cannot transpose bytes.
TileLayout TensorCores::layOut(const Factor &factor, int64_t lines,
                               int64_t terms) const {
  return {element, lines, terms, factor.runsAlongTerms || element.isInteger()};
}

static Scalar packWord(ArrayRef<Scalar> elements) {
  Emitter &e = elements[0].emitter();
  return e.emit<LLVM::BitcastOp>(
      e.getI32Type(),
      vector::FromElementsOp::create(
          e, VectorType::get(std::ssize(elements), elements[0].getType()),
          toValues(elements)));
}

/// Four matrices of 8 lines by 16 bytes: `halves` of them along the lines, and
/// then further ones along the terms.
Scalars TensorCores::load(BlockEmitter &b, const Placement &tile,
                          const TileLayout &layout, const IndexExpr &line,
                          int64_t term, int64_t halves) const {
  int64_t length = countTerms() / 2, perWord = length / 4;
  int64_t warps = b.threads / kWarpSize;
  if (isSharedMemory(tile.buffer)) {
    Point lane = b.split(b.thread, {warps, 4 / halves, halves, 8});
    IndexExpr first = line + lane[2] * 8, start = lane[1] * length + term;
    (layout.hasTermsLast ? first : start) += lane[3];
    return b.loadMatrices(tile, layout.getPosition(first, start),
                          /*transposes=*/!layout.hasTermsLast);
  }
  Point lane = b.split(b.thread, {warps, 8, 4});
  return llvm::map_to_vector<4>(llvm::seq<int64_t>(4), [&](int64_t matrix) {
    IndexExpr own = line + matrix % halves * 8 + lane[1];
    IndexExpr start = lane[2] * perWord + term + matrix / halves * length;
    return packWord(llvm::map_to_vector(llvm::seq(perWord), [&](int64_t i) {
      return b.load(tile, layout.getPosition(own, start + i), element);
    }));
  });
}

Scalars TensorCores::loadRows(BlockEmitter &b, const Placement &tile,
                              const TileLayout &layout, const IndexExpr &line,
                              int64_t term) const {
  return load(b, tile, layout, line, term, /*halves=*/2);
}

Scalars TensorCores::loadColumns(BlockEmitter &b, const Placement &tile,
                                 const TileLayout &layout,
                                 const IndexExpr &line, int64_t term) const {
  return load(b, tile, layout, line, term, /*halves=*/1);
}

Scalars TensorCores::computeRows(
    function_ref<Scalar(int64_t half, int64_t term)> get) const {
  int64_t length = countTerms() / 2;
  return llvm::map_to_vector<4>(llvm::seq<int64_t>(4), [&](int64_t matrix) {
    return packWord(llvm::map_to_vector(llvm::seq(length / 4), [&](int64_t i) {
      return narrowTo(get(matrix % 2, matrix / 2 * length + i), element);
    }));
  });
}

void TensorCores::multiply(ArrayRef<Scalar> rows, ArrayRef<Scalar> columns,
                           MutableArrayRef<Scalar> sums) const {
  using enum NVVM::MMATypes;
  Emitter &e = rows[0].emitter();
  auto toRegisters = [&](ArrayRef<Scalar> words) {
    return llvm::map_to_vector(words, [&](Value word) -> Value {
      return element.isF16()
                 ? LLVM::BitcastOp::create(e, VectorType::get(2, element), word)
                 : word;
    });
  };
  auto getKind = [&](size_t side) {
    if (element.isInteger())
      return isUnsigned[side] ? u8 : s8;
    return element.isF16() ? f16 : bf16;
  };
  SmallVector<Value> left = toRegisters(rows), right = toRegisters(columns);
  Value product = NVVM::MmaOp::create(
      e,
      LLVM::LLVMStructType::getLiteral(
          e.getContext(), SmallVector<Type>(kSums, sums[0].getType())),
      left, right, toValues(sums),
      ArrayRef<int64_t>{kLines[0], kLines[1], countTerms()}, std::nullopt,
      element.isInteger() ? std::optional(NVVM::MMAIntOverflow::wrapped)
                          : std::nullopt,
      std::array{getKind(0), getKind(1)},
      std::array{NVVM::MMALayout::row, NVVM::MMALayout::col});
  for (auto [i, sum] : llvm::enumerate(sums))
    sum = e.wrap(LLVM::ExtractValueOp::create(e, product, int64_t(i)));
}

} // namespace mlir::topt::simt
