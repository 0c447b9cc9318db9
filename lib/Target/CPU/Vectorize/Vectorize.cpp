//===- Vectorize.cpp - From lanes to vectors ------------------------------===//
//
// Upstream vectorises linalg ops, whose bodies have no loops, branches or
// temporaries. Ours do, so this is a vectoriser for whole programs, in the
// manner of ISPC: scalar code for one lane becomes vector code for several.
//
//===----------------------------------------------------------------------===//

#include "Dialect/Kernel/Extents.h"
#include "Target/CPU/Passes.h"
#include "Target/CPU/Vectorize/Indices.h"
#include "Target/CPU/Vectorize/StepLoops.h"

#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPUVECTORIZE
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using namespace mlir::topt::vectorize;

/// The buffers that `lanes` writes, or nothing if they are not all known.
static std::optional<SetVector<Value>>
getWrittenBuffers(kernel::LanesOp lanes) {
  std::optional<SmallVector<MemoryEffects::EffectInstance>> effects =
      getEffectsRecursively(lanes);
  if (!effects)
    return std::nullopt;
  SetVector<Value> written;
  for (const MemoryEffects::EffectInstance &effect : *effects) {
    if (!isa<MemoryEffects::Write>(effect.getEffect()))
      continue;
    if (!effect.getValue())
      return std::nullopt;
    written.insert(effect.getValue());
  }
  return written;
}

/// LLVM would hoist most of this too, but only after each copy of the body had
/// been compiled, and too late to show what is constant along a loop.
static void hoistInvariants(kernel::LanesOp lanes) {
  lanes.walk([](scf::ForOp loop) { moveLoopInvariantCode(loop); });

  std::optional<SetVector<Value>> written = getWrittenBuffers(lanes);
  bool runs = getDistance(lanes.getBegin(), lanes.getEnd()).value_or(0) > 0;
  auto canHoist = [&](Operation *op, Region *) {
    std::optional<Access> load = Access::of(op);
    if (!load || load->isStore() || !written)
      return isPure(op);
    int64_t index = getConstantIntValue(load->index).value_or(-1);
    return (runs || (index >= 0 &&
                     countElements(load->getType()).isAtLeast(index + 1))) &&
           llvm::none_of(*written, [&](Value buffer) {
             return mayAlias(buffer, load->buffer);
           });
  };
  moveLoopInvariantCode(
      &lanes.getRegion(),
      [](Value value, Region *body) {
        return !body->isAncestor(value.getParentRegion());
      },
      canHoist, [&](Operation *op, Region *) { op->moveBefore(lanes); });
}

namespace {

struct Vectorize : topt::impl::CpuVectorizeBase<Vectorize> {
  using Base::Base;

  void runOnOperation() final {
    CpuModel target = CpuModel::of(vectors);
    SmallVector<kernel::LanesOp> all;
    getOperation().walk([&](kernel::LanesOp lanes) { all.push_back(lanes); });
    for (kernel::LanesOp lanes : all) {
      hoistInvariants(lanes);
      if (!vectorizeAcrossRecords(lanes, target))
        replaceWithLoops(lanes, target);
    }
  }
};

} // namespace
