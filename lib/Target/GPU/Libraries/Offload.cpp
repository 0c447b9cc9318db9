//===- Offload.cpp - Ops that become calls of NVIDIA's libraries ----------===//

#include "Target/GPU/Libraries/Offload.h"

#include "Dialect/Kernel/KernelOps.h"
#include "Support/Remarks.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt {

#define GEN_PASS_DEF_OFFLOAD
#include "Target/GPU/Passes.h.inc"

Offloader::Values Offloader::call(StringRef callee, ValueRange operands,
                                  ArrayRef<int64_t> parameters,
                                  TypeRange results) {
  return kernel::LibraryCallOp::create(b, loc, results, callee, operands,
                                       parameters)
      .getResults();
}

bool Offloader::has(tensor_opt::runtime::DeviceLibrary library) {
  tensor_opt::runtime::Fault fault = prepare(library);
  if (fault)
    explain(loc, "this cannot go to NVIDIA's library: {0}", fault->message);
  return !fault;
}

Value Offloader::conjugate(Value value) {
  if (!isa<ComplexType>(elementOf(value)))
    return value;
  Value real = RealOp::create(b, loc, value);
  return ComplexOp::create(b, loc, real,
                           apply<NegOp>(ImagOp::create(b, loc, value)));
}

/// The libraries count in 32 bits. An op in the region of another that is not
/// control flow is not the host's to start.
static bool isCandidate(Operation *op) {
  auto isKnown = [](Type type) {
    return cast<ShapedType>(type).hasStaticShape();
  };
  auto isFit = [&](Type type) {
    return isKnown(type) && cast<ShapedType>(type).getNumElements() > 0 &&
           llvm::all_of(cast<ShapedType>(type).getShape(), llvm::isInt<32>);
  };
  return isa<DotGeneralOp, FftOp, CholeskyOp, LuOp, TriangularSolveOp,
             CustomCallOp>(op) &&
         isa<FunctionOpInterface, WhileOp, CaseOp>(op->getParentOp()) &&
         llvm::all_of(op->getOperandTypes(), isFit) &&
         llvm::all_of(op->getResultTypes(), isKnown);
}

namespace {

struct Offload : impl::OffloadBase<Offload> {
  Offload() = default;
  explicit Offload(LibraryQuery prepare) : prepare(std::move(prepare)) {}

  void runOnOperation() final {
    SmallVector<Operation *> candidates;
    getOperation().walk([&](Operation *op) {
      if (isCandidate(op))
        candidates.push_back(op);
    });
    for (Operation *op : candidates) {
      IRRewriter rewriter(op);
      Offloader o(rewriter, op->getLoc(), prepare);
      Offloader::Values results =
          TypeSwitch<Operation *, Offloader::Values>(op)
              .Case([&](DotGeneralOp dot) { return o.offloadProduct(dot); })
              .Case([&](FftOp fft) { return o.offloadTransform(fft); })
              .Default([&](Operation *) { return o.offloadFactorization(op); });
      if (!results.empty())
        rewriter.replaceOp(op, results);
    }
  }

  LibraryQuery prepare = [](tensor_opt::runtime::DeviceLibrary) {
    return std::nullopt;
  };
};

} // namespace

std::unique_ptr<Pass> createOffload(LibraryQuery prepare) {
  return std::make_unique<Offload>(std::move(prepare));
}

} // namespace mlir::topt
