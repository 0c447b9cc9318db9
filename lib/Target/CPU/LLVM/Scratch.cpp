//===- Scratch.cpp - Where a function's temporaries live ------------------===//

#include "Target/CPU/LLVM/Pointers.h"
#include "Target/CPU/Passes.h"
#include "TensorOpt/Runtime/ABI.h"

#include "mlir/Interfaces/DataLayoutInterfaces.h"

using namespace mlir;
using namespace mlir::topt;

/// LLVM can keep what is on the stack in registers, and knows that it aliases
/// nothing. But the caller's thread may have little of it.
static constexpr int64_t kMaxStackObjectBytes = 8 << 10;
static constexpr int64_t kMaxStackFrameBytes = 32 << 10;

namespace {

struct Placement {
  /// Returns the highest offset that the block reaches, starting from `top`.
  Size place(Block &block, Size &top);
  void place(LLVM::AllocaOp alloca, Size &top);

  Block &entry;
  Value scratch;
  ScratchForCall scratchForCall;
  DataLayout layout;
  int64_t stackBytes = 0;
};

} // namespace

void Placement::place(LLVM::AllocaOp alloca, Size &top) {
  Size bytes = int64_t(layout.getTypeSize(alloca.getElemType()));
  if (auto count = alloca.getArraySize().getDefiningOp<arith::IndexCastOp>())
    bytes *= *getSize(count.getIn());
  Size padded = bytes.alignTo(TOPT_WORKSPACE_ALIGNMENT);
  if (!bytes.isOpen() && bytes.isAtMost(kMaxStackObjectBytes) &&
      padded.isAtMost(kMaxStackFrameBytes - stackBytes)) {
    stackBytes += padded.getKnown();
    // Realigning the stack costs a register, which only whole vectors repay.
    Type type = alloca.getElemType();
    auto array = dyn_cast<LLVM::LLVMArrayType>(type);
    if (array && array.getElementType().isIntOrFloat() &&
        bytes.isAtLeast(TOPT_WORKSPACE_ALIGNMENT))
      alloca.setAlignment(TOPT_WORKSPACE_ALIGNMENT);
    alloca->moveBefore(&entry, entry.begin());
    alloca.getArraySize().getDefiningOp()->moveBefore(alloca);
    return;
  }
  PointerBuilder b(alloca.getLoc(), alloca);
  alloca.replaceAllUsesWith(b.advanceBytes(scratch, top));
  alloca.erase();
  top += padded;
}

Size Placement::place(Block &block, Size &top) {
  Size peak = top;
  for (Operation &op : llvm::make_early_inc_range(block)) {
    if (auto alloca = dyn_cast<LLVM::AllocaOp>(op)) {
      place(alloca, top);
    } else if (auto call = dyn_cast<func::CallOp>(op)) {
      peak = Size::max(peak, top + scratchForCall(call, top));
    } else {
      // A region's temporaries end with it, unless it may yield one.
      bool mayEscape = llvm::any_of(op.getResultTypes(),
                                    llvm::IsaPred<LLVM::LLVMPointerType>);
      for (Region &region : op.getRegions())
        for (Block &nested : region) {
          Size nestedTop = top;
          peak = Size::max(peak, place(nested, mayEscape ? top : nestedTop));
        }
    }
  }
  return Size::max(peak, top);
}

Size topt::placeTemporaries(func::FuncOp function, Value scratch,
                            ScratchForCall scratchForCall) {
  Placement placement{function.front(), scratch, scratchForCall, DataLayout()};
  Size top, peak;
  for (Block &block : function)
    peak = Size::max(peak, placement.place(block, top));
  return peak;
}
