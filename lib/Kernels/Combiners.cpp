//===- Combiners.cpp - Reductions whose terms go in any order -------------===//

#include "Kernels/Combiners.h"

#include "mlir/Dialect/Complex/IR/Complex.h"

namespace mlir::topt {

static bool isRoundedSum(const Combiner &combiner) {
  return isa<arith::AddFOp, complex::AddOp>(combiner.op);
}

bool roundsTotals(const StageInfo &stage) {
  return llvm::any_of(stage.getCombiners(), [](const Combiner &combiner) {
    return isRoundedSum(combiner) || isa<arith::MulFOp>(combiner.op);
  });
}

Scalars getIdentities(Emitter &e, const StageInfo &stage) {
  return llvm::map_to_vector<4>(stage.getCombiners(), [&](const Combiner &c) {
    Type type = c.contribution.getType();
    if (auto complexType = dyn_cast<ComplexType>(type)) {
      Scalar zero = e.constant(complexType.getElementType(), -0.0);
      return e.emit<complex::CreateOp>(type, zero, zero);
    }
    return isRoundedSum(c)
               ? e.constant(type, -0.0)
               : e.wrap(arith::getIdentityValue(*c.kind, type, e, e.getLoc()));
  });
}

Scalars combine(const StageInfo &stage, const Scalars &lhs,
                const Scalars &rhs) {
  Scalars results;
  ArrayRef<Combiner> combiners = stage.getCombiners();
  for (auto [number, left, right] : llvm::enumerate(lhs, rhs)) {
    Operation *op =
        left.emitter().clone(*combiners[number % combiners.size()].op);
    op->setOperands({left, right});
    results.push_back(left.emitter().wrap(op->getResult(0)));
  }
  return results;
}

SmallVector<Value> getContributions(const StageInfo &stage) {
  return llvm::map_to_vector(stage.getCombiners(),
                             std::mem_fn(&Combiner::contribution));
}

} // namespace mlir::topt
