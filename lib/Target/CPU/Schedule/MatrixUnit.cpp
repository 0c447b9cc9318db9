//===- MatrixUnit.cpp - Instructions that multiply blocks of words --------===//

#include "Target/CPU/Schedule/MatrixUnit.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::topt::cpu {

constexpr int64_t kWordBytes = 4;

WordRows WordRows::at(std::pair<Value, Scalar> first, const IndexExpr &stride,
                      TileEmitter &t) {
  Scalar base = t.emit<memref::ExtractAlignedPointerAsIndexOp>(first.first);
  return {base + first.second * kWordBytes, t.materialize(stride * kWordBytes)};
}

bool MatrixUnit::canHold(const RegisterTile &tile, const CpuModel &target) {
  return tile.rows % 2 == 0 &&
         tile.rows * tile.columns / tile.lanes <= target.vectorRegisters;
}

Scalar MatrixUnit::locate(WordRows words, int64_t row, int64_t column) {
  Scalar address = words.address + words.stride * row + column * kWordBytes;
  return t.emit<LLVM::IntToPtrOp>(
      LLVM::LLVMPointerType::get(t.getContext()),
      Value(t.emit<arith::IndexCastOp>(t.getI64Type(), address)));
}

Scalar MatrixUnit::load(Type type, WordRows words, int64_t row,
                        int64_t column) {
  return t.wrap(
      LLVM::LoadOp::create(t, type, locate(words, row, column), kWordBytes));
}

Scalars MatrixUnit::start() {
  return Scalars(tile.rows * tile.columns / tile.lanes,
                 t.constant(getSumsType(), 0));
}

static Scalar shuffle(Scalar lhs, Scalar rhs, ArrayRef<int64_t> lanes) {
  return lhs.emitter().emit<vector::ShuffleOp>(lhs, rhs, lanes);
}

Scalars MatrixUnit::add(Scalars held, WordRows rows,
                        ArrayRef<WordRows> columns) {
  kernel::DotOp dot = product.dot;
  bool isFloat = dot.getType().isF32();
  auto narrow = isFloat ? VectorType::get(8, t.getBF16Type())
                        : VectorType::get(16, t.getI8Type());
  auto words = VectorType::get(4, t.getI32Type());
  auto pair = VectorType::get(2, t.getI32Type());
  StringAttr intrinsic =
      t.getStringAttr(isFloat                ? "llvm.aarch64.neon.bfmmla"
                      : dot.getLhsUnsigned() ? "llvm.aarch64.neon.ummla"
                                             : "llvm.aarch64.neon.smmla");
  Scalars rights;
  for (WordRows four : columns) {
    Scalar first = load(words, four, 0), second = load(words, four, 1);
    for (int64_t i : {0, 2})
      rights.push_back(t.emit<LLVM::BitcastOp>(
          narrow, shuffle(first, second, {i, i + 4, i + 1, i + 5})));
  }
  Scalar *sum = held.begin();
  for (int64_t row = 0; row < tile.rows; row += 2) {
    Scalar upper = load(pair, rows, row), lower = load(pair, rows, row + 1);
    Scalar left =
        t.emit<LLVM::BitcastOp>(narrow, shuffle(upper, lower, {0, 1, 2, 3}));
    for (Scalar right : rights) {
      *sum = t.wrap(LLVM::CallIntrinsicOp::create(t, getSumsType(), intrinsic,
                                                  ValueRange{*sum, left, right})
                        .getResult(0));
      ++sum;
    }
  }
  return held;
}

void MatrixUnit::finish(const Scalars &held, WordRows sums, Scalar isFirst) {
  for (int64_t row : llvm::seq(tile.rows)) {
    for (int64_t column = 0; column < tile.columns; column += tile.lanes) {
      int64_t first = (row / 2 * tile.columns + column) / 2, i = row % 2 * 2;
      Scalar total =
          shuffle(held[first], held[first + 1], {i, i + 1, i + 4, i + 5});
      Scalar earlier = load(getSumsType(), sums, row, column);
      total = total + select(isFirst, t.constant(getSumsType(), 0), earlier);
      LLVM::StoreOp::create(t, total, locate(sums, row, column), kWordBytes);
    }
  }
}

} // namespace mlir::topt::cpu
