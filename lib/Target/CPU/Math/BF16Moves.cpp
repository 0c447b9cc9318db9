//===- BF16Moves.cpp - bf16 values travel as integers ---------------------===//

#include "Target/CPU/Math/Instructions.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;

static bool isBF16(Value value) {
  auto vector = dyn_cast<VectorType>(value.getType());
  return (vector ? vector.getElementType() : value.getType()).isBF16();
}

/// Whether `op` does the same to any element type of one width.
static bool onlyMoves(Operation *op) {
  return isa<arith::SelectOp, scf::ConditionOp, scf::ForOp, scf::IfOp,
             scf::IndexSwitchOp, scf::WhileOp, scf::YieldOp,
             vector::BroadcastOp, vector::ExtractOp,
             vector::ExtractStridedSliceOp, vector::FromElementsOp,
             vector::InsertOp, vector::InsertStridedSliceOp, vector::ShuffleOp>(
      op);
}

static Type getIntegerType(Value value) {
  Type i16 = IntegerType::get(value.getContext(), 16);
  auto vector = dyn_cast<VectorType>(value.getType());
  return vector ? vector.clone(i16) : i16;
}

void topt::moveBF16AsIntegers(Operation *function) {
  SmallVector<Value> values;
  function->walk([&](Block *block) {
    llvm::append_range(values,
                       llvm::make_filter_range(block->getArguments(), isBF16));
    for (Operation &op : *block)
      if (!isa<LLVM::BitcastOp>(op))
        llvm::append_range(values,
                           llvm::make_filter_range(op.getResults(), isBF16));
  });

  // LLVM folds these casts into each other and into loads and stores.
  OpBuilder b(function->getContext());
  for (Value value : values) {
    Type floatType = value.getType();
    SmallVector<OpOperand *> uses(llvm::make_pointer_range(value.getUses()));
    Operation *source = value.getDefiningOp();
    Value bits = value;
    if (onlyMoves(source ? source : value.getParentBlock()->getParentOp())) {
      value.setType(getIntegerType(value));
    } else {
      b.setInsertionPointAfterValue(value);
      bits = arith::BitcastOp::create(b, value.getLoc(), getIntegerType(value),
                                      value);
    }
    for (OpOperand *use : uses) {
      b.setInsertionPoint(use->getOwner());
      use->set(onlyMoves(use->getOwner())
                   ? bits
                   : b.createOrFold<arith::BitcastOp>(value.getLoc(), floatType,
                                                      bits));
    }
  }
}
