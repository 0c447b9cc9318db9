//===- Nibbles.cpp - Bound integers of 4 bits, two to a byte --------------===//

#include "Target/CPU/Schedule/Nibbles.h"

#include "Kernels/Buffers/Storage.h"
#include "Kernels/Rebuilder.h"
#include "Target/CPU/Schedule/RegisterTile.h"

#include "mlir/IR/Matchers.h"

namespace mlir::topt::cpu {

using kernel::ReadOp;

/// The second operand of `op`, if that is a constant.
static std::optional<APInt> getConstantOperand(Operation *op) {
  APInt value;
  if (op->getNumOperands() == 2 &&
      matchPattern(op->getOperand(1), m_ConstantInt(&value)))
    return value;
  return std::nullopt;
}

static bool usesOnlyLowNibble(Operation *user) {
  if (isa<arith::ExtSIOp, arith::ExtUIOp>(user))
    return llvm::all_of(user->getUsers(), usesOnlyLowNibble);
  std::optional<APInt> constant = getConstantOperand(user);
  return constant && (isa<arith::AndIOp>(user)
                          ? constant->getActiveBits() <= 4
                          : isa<arith::ShLIOp>(user) &&
                                *constant == constant->getBitWidth() - 4);
}

/// Whether vectors of `read` are neighbours in memory, and none starts before
/// it.
static bool isReadInVectors(const StageInfo &stage, const Access &read,
                            Attribute schedule) {
  if (read.isConditional || stage.isOpen())
    return false;
  if (auto reduction = dyn_cast<kernel::ReductionScheduleAttr>(schedule))
    return reduction.getLaneLoop() && !read.irregular &&
           read.strides[*reduction.getLaneLoop()] == 1;
  if (!isa<kernel::ProductScheduleAttr>(schedule) ||
      !(stage.getLoopsOf(read.op->getResult(0)) & stage.getProduct()->columns))
    return false;
  return getPanelWidth(stage)
             ? read.strides.back() == getPanelWidth(stage)
             : !read.irregular &&
                   read.strides[stage.getShape().size() - 1] == 1;
}

SmallVector<unsigned> findNibbleArguments(KernelOp kernel) {
  // Less stays in the first cache anyway.
  constexpr int64_t kLeastBytes = 32 << 10;
  if (!kernel.getScheduleAttr())
    return {};
  auto isCandidate = [](BlockArgument argument) {
    Type type = argument.getType();
    return isa<TensorType>(type) && getElementTypeOrSelf(type).isInteger(8) &&
           !hasOpenSize(type) && getByteSize(type) >= kLeastBytes &&
           llvm::all_of(argument.getUsers(), [](Operation *read) {
             return isa<ReadOp>(read) &&
                    llvm::all_of(read->getUsers(), usesOnlyLowNibble);
           });
  };
  SetVector<Value> found(
      llvm::from_range,
      llvm::make_filter_range(kernel.getArguments(), isCandidate));
  if (found.empty())
    return {};
  for (auto [stage, schedule] :
       llvm::zip(analyzeStages(kernel), kernel.getScheduleAttr().getStages()))
    for (const Access &read : stage.getAccesses())
      if (found.contains(read.source) &&
          !isReadInVectors(stage, read, schedule))
        found.remove(read.source);
  return llvm::map_to_vector(found, [](Value argument) {
    return cast<BlockArgument>(argument).getArgNumber();
  });
}

KernelOp makeNibblePacker(Location loc, Type type) {
  OpBuilder b(loc.getContext());
  int64_t count = getByteSize(type);
  auto packed = RankedTensorType::get(
      llvm::divideCeilSigned(count, 2) + kNibblePadding, b.getI8Type());
  auto packer = KernelOp::create(
      b, loc, "nibbles", b.getFunctionType(type, packed), /*shared_loops=*/1,
      /*schedule=*/nullptr, /*gpu_schedule=*/nullptr, /*arg_attrs=*/nullptr,
      /*res_attrs=*/nullptr);
  b.setInsertionPointToStart(packer.addEntryBlock());
  Operation *yield = kernel::YieldOp::create(b, loc, ValueRange());

  Rebuilder r(yield);
  auto pack = kernel::StageOp::create(r, packed, getExtents(packed));
  yield->setOperands(pack.getResults());
  r.setInsertionPointToStart(pack.getBody());
  IndexExpr byte = r.declareLoops(pack.getIndices(), getExtents(packed))[0];
  auto read = [&](int64_t half) {
    Scalar position = r.materialize(byte * 2 + half);
    return r.choose(
        position < count,
        [&] {
          return r.wrap(ReadOp::create(r, b.getI8Type(), packer.getArgument(0),
                                       position));
        },
        [&] { return r.constant(b.getI8Type(), 0); });
  };
  Scalar low = read(0) & 15;
  kernel::YieldOp::create(r, Value(low | read(1) << 4));
  return packer;
}

/// Shifts that extend the sign of a nibble have nothing left to do.
static void dropSignExtension(Value shifted, Value extended) {
  for (Operation *left : llvm::to_vector(shifted.getUsers()))
    for (Operation *right : left->getUsers())
      if (isa<arith::ShLIOp>(left) && isa<arith::ShRSIOp>(right) &&
          getConstantOperand(right) == getConstantOperand(left))
        right->getResult(0).replaceAllUsesWith(extended);
}

void readAsNibbles(BlockArgument argument, Type packed) {
  argument.setType(packed);
  for (Operation *user : argument.getUsers()) {
    auto read = cast<ReadOp>(user);
    read.setNibble(true);
    for (Operation *next : llvm::to_vector(read->getUsers()))
      if (auto wide = dyn_cast<arith::ExtUIOp>(next)) {
        OpBuilder b(wide);
        dropSignExtension(wide, arith::ExtSIOp::create(b, wide.getLoc(),
                                                       wide.getType(), read));
      }
    dropSignExtension(read, read);
  }
}

} // namespace mlir::topt::cpu
