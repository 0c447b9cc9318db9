//===- LowerMath.cpp - Chooses the code for each math op ------------------===//
//
// Fusion may put copies of one op into several kernels, as scalars or vectors.
// So a function has the same code, and gives the same bits, in a whole module.
//
//===----------------------------------------------------------------------===//

#include "Math/Approximations.h"
#include "Math/Real.h"
#include "Target/CPU/Math/Instructions.h"
#include "Target/CPU/Math/MathLibrary.h"
#include "Target/CPU/Passes.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt {
#define GEN_PASS_DEF_CPULOWERMATH
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;

/// The math ops of a function that has more than this call the library: inline
/// code is some twenty times as much for LLVM to compile.
static constexpr size_t kMaxInlinedPerFunction = 96;

namespace {

class MathLowering {
public:
  MathLowering(ModuleOp module, const CpuModel &target)
      : e(module.getLoc(), module.getContext()), library(module, target),
        target(target) {}

  /// Must see every function before any is lowered.
  void survey(Operation *function);
  void lowerFunction(Operation *function);

private:
  void lowerSideBySide(ArrayRef<Operation *> ops);
  Scalar lower(Operation *op);
  /// Null if `op` has no inline code.
  Scalar approximate(Operation *op, const Scalars &x);
  Scalar complete(Operation *op, const Scalars &x,
                  approximate::Partial partial);

  Emitter e;
  MathLibrary library;
  CpuModel target;
  /// The functions that are never inlined.
  llvm::StringSet<> called;
};

} // namespace

/// How many of `ops` begin with a row of independent ones of one kind, as the
/// parts of a step of lanes do.
static size_t countParts(ArrayRef<Operation *> ops) {
  constexpr size_t kMostParts = 4;
  size_t count = 1;
  auto isInRow = [&](Value operand) {
    return llvm::is_contained(ops.take_front(count), operand.getDefiningOp());
  };
  while (count < std::min(ops.size(), kMostParts) &&
         ops[count]->getPrevNode() == ops[count - 1] &&
         ops[count]->getName() == ops[0]->getName() &&
         llvm::none_of(ops[count]->getOperands(), isInRow))
    ++count;
  return count;
}

void MathLowering::survey(Operation *function) {
  SmallVector<StringRef> names;
  function->walk([&](Operation *op) {
    StringRef name = MathLibrary::getFunctionName(op);
    if (name.empty())
      return;
    names.push_back(name);
    if (isa<VectorType>(op->getResult(0).getType()))
      library.expectVectors(name);
  });
  if (!target.hasFma || names.size() > kMaxInlinedPerFunction)
    called.insert_range(names);
}

void MathLowering::lowerFunction(Operation *function) {
  skipExactConversions(function);
  SmallVector<Operation *> ops;
  function->walk([&](Operation *op) {
    if (isa<arith::MaximumFOp, arith::MinimumFOp>(op)
            ? target.isX86
            : isSlowConversion(op) || !MathLibrary::getFunctionName(op).empty())
      ops.push_back(op);
  });
  for (ArrayRef<Operation *> rest = ops; !rest.empty();) {
    size_t count = countParts(rest);
    lowerSideBySide(rest.take_front(count));
    rest = rest.drop_front(count);
  }
  moveBF16AsIntegers(function);
}

/// The steps of one function wait for each other, and a CPU looks too few
/// instructions ahead to find those of the next. So theirs take turns.
void MathLowering::lowerSideBySide(ArrayRef<Operation *> ops) {
  Operation *first = ops.front();
  SmallVector<SmallVector<Operation *>> sequences;
  size_t longest = 0;
  for (Operation *op : ops) {
    Operation *before = op->getPrevNode();
    e.setLoc(op->getLoc());
    e.setInsertionPoint(op);
    op->getResult(0).replaceAllUsesWith(lower(op));
    SmallVector<Operation *> &backwards = sequences.emplace_back();
    for (Operation *step = op->getPrevNode(); step != before;
         step = step->getPrevNode())
      backwards.push_back(step);
    longest = std::max(longest, backwards.size());
  }
  for (; longest != 0; --longest)
    for (SmallVector<Operation *> &backwards : sequences)
      if (!backwards.empty())
        backwards.pop_back_val()->moveBefore(first);
  for (Operation *op : ops)
    op->erase();
}

Scalar MathLowering::lower(Operation *op) {
  Scalars x = e.wrapAll(op->getOperands());
  if (isa<arith::MaximumFOp>(op))
    return emitX86Extreme(Extreme::Maximum, x[0], x[1]);
  if (isa<arith::MinimumFOp>(op))
    return emitX86Extreme(Extreme::Minimum, x[0], x[1]);
  if (isSlowConversion(op))
    return lowerConversion(op, x[0]);
  if (std::optional<double> exponent = getFixedExponent(op))
    if (Scalar power = approximate::pow(x[0], *exponent))
      return power;
  StringRef name = MathLibrary::getFunctionName(op);
  Scalar result = called.contains(name) ? Scalar() : approximate(op, x);
  return result ? result : library.call(name, x);
}

Scalar MathLowering::approximate(Operation *op, const Scalars &x) {
  // libmvec's tables beat the long polynomials that these would need, until it
  // has to gather 16 lanes.
  if (library.isVectorized() &&
      (scalar::isDouble(x[0])
           ? isa<math::ErfOp, math::ErfcOp>(op)
           : isa<math::ErfcOp>(op) && target.getLanes(32) < 16))
    return {};

  namespace a = approximate;
  return llvm::TypeSwitch<Operation *, Scalar>(op)
      .Case([&](math::ExpOp) { return a::exp(x[0]); })
      .Case([&](math::Exp2Op) { return a::exp2(x[0]); })
      .Case([&](math::LogOp) { return a::log(x[0]); })
      .Case([&](math::Log2Op) { return a::log2(x[0]); })
      .Case([&](math::Log1pOp) { return a::log1p(x[0]); })
      .Case([&](math::TanhOp) { return a::tanh(x[0]); })
      .Case([&](math::ErfOp) { return a::erf(x[0]); })
      .Case([&](math::ErfcOp) { return a::erfc(x[0]); })
      .Case([&](math::SinOp) { return complete(op, x, a::sin(x[0])); })
      .Case([&](math::CosOp) { return complete(op, x, a::cos(x[0])); })
      .Case([&](arith::RemFOp) { return complete(op, x, a::fmod(x[0], x[1])); })
      .Default(Scalar());
}

/// Asks the library for the hard lanes, if there are any. The others keep their
/// inline result, so that none depends on its neighbours.
Scalar MathLowering::complete(Operation *op, const Scalars &x,
                              approximate::Partial partial) {
  Scalar anyIsHard = partial.isHard;
  if (isa<VectorType>(anyIsHard.getType()))
    anyIsHard =
        e.emit<vector::ReductionOp>(vector::CombiningKind::OR, anyIsHard);
  auto askLibrary = [&] {
    Scalar answer = library.call(MathLibrary::getFunctionName(op), x,
                                 MathLibrary::Frequency::Rare);
    return select(partial.isHard, answer, partial.value);
  };
  return e.choose(anyIsHard, askLibrary, [&] { return partial.value; });
}

namespace {

struct LowerMath : topt::impl::CpuLowerMathBase<LowerMath> {
  using Base::Base;

  void runOnOperation() final {
    CpuModel target = CpuModel::of(vectors);
    target.hasFma = hasFma;
    MathLowering lowering(getOperation(), target);
    for (Operation &function : getOperation())
      lowering.survey(&function);
    for (Operation &function : getOperation())
      lowering.lowerFunction(&function);
  }
};

} // namespace
