//===- OffloadProducts.cpp - Large products go to cuBLAS ------------------===//

#include "Dialect/Kernel/KernelOps.h"
#include "Dialect/Marks.h"
#include "Dialect/Structure/StructureOps.h"
#include "Runtime/Gpu/Call.h"
#include "Support/Remarks.h"
#include "Target/GPU/Passes.h"
#include "TensorOpt/Dialect/Ops.h"

namespace mlir::topt {
#define GEN_PASS_DEF_OFFLOADPRODUCTS
#include "Target/GPU/Passes.h.inc"
} // namespace mlir::topt

using namespace mlir;
using namespace mlir::topt;
using DeviceProduct = tensor_opt::runtime::Product;

/// Below these, what fusion saves is taken to outweigh a faster product.
static constexpr int64_t kMinLength = 256;
static constexpr double kMinMultiplications = 1 << 29;

namespace {
/// An operand as a batch of row-major matrices.
struct Matrices {
  int64_t batch, lines, terms;
  bool hasTermsFirst;
};
} // namespace

static std::optional<Matrices> viewAsMatrices(Value operand,
                                              ArrayRef<int64_t> batching,
                                              ArrayRef<int64_t> contracting) {
  auto type = cast<ShapedType>(operand.getType());
  auto isRun = [](ArrayRef<int64_t> dimensions, int64_t first) {
    return llvm::equal(dimensions,
                       llvm::seq(first, first + std::ssize(dimensions)));
  };
  bool hasTermsFirst = isRun(contracting, std::ssize(batching));
  if (!type.hasStaticShape() || !isRun(batching, 0) ||
      !(hasTermsFirst ||
        isRun(contracting, type.getRank() - std::ssize(contracting))))
    return std::nullopt;

  Matrices matrices{1, 1, 1, hasTermsFirst};
  for (auto [dimension, size] : llvm::enumerate(type.getShape())) {
    if (dimension < batching.size())
      matrices.batch *= size;
    else if (llvm::is_contained(contracting, int64_t(dimension)))
      matrices.terms *= size;
    else
      matrices.lines *= size;
  }
  if (std::min(matrices.lines, matrices.terms) < kMinLength ||
      std::max({matrices.batch, matrices.lines, matrices.terms}) > INT32_MAX)
    return std::nullopt;
  return matrices;
}

static std::optional<DeviceProduct::Element> getElement(DotGeneralOp op) {
  Type type = op.getType().getElementType();
  if (getElementTypeOrSelf(op.getLhs()) != type ||
      getElementTypeOrSelf(op.getRhs()) != type || !isa<FloatType>(type))
    return std::nullopt;
  return type.isF16()    ? DeviceProduct::F16
         : type.isBF16() ? DeviceProduct::BF16
         : type.isF32()  ? DeviceProduct::F32
                         : DeviceProduct::F64;
}

/// Whether `op` keeps to a band, of which cuBLAS knows nothing.
static bool skipsTiles(DotGeneralOp op) {
  return op.getLhs().getDefiningOp<structure::TermsOp>() ||
         op.getRhs().getDefiningOp<structure::TermsOp>() ||
         llvm::any_of(op->getUsers(), llvm::IsaPred<structure::NeededOp>);
}

namespace {

struct OffloadProducts : topt::impl::OffloadProductsBase<OffloadProducts> {
  OffloadProducts() = default;
  explicit OffloadProducts(std::function<bool()> hasCublas)
      : hasCublas(std::move(hasCublas)) {}

  void runOnOperation() final {
    // A product in the region of another topt op is not the host's to start.
    getOperation().walk([&](DotGeneralOp op) {
      if (isa<FunctionOpInterface, WhileOp, CaseOp>(op->getParentOp()) &&
          !skipsTiles(op) && !marks::inOrder.get(op))
        offload(op);
    });
  }

  void offload(DotGeneralOp op) {
    std::optional<DeviceProduct::Element> element = getElement(op);
    auto lhs = viewAsMatrices(op.getLhs(), op.getLhsBatchingDimensions(),
                              op.getLhsContractingDimensions());
    auto rhs = viewAsMatrices(op.getRhs(), op.getRhsBatchingDimensions(),
                              op.getRhsContractingDimensions());
    if (!element || !lhs || !rhs || !op.getType().hasStaticShape() ||
        double(op.getType().getNumElements()) * double(lhs->terms) <
            kMinMultiplications ||
        !hasCublas())
      return;

    explain(op.getLoc(), "this {0}x{1}x{2} product is left to cuBLAS",
            lhs->lines, lhs->terms, rhs->lines);
    OpBuilder b(op);
    op->replaceAllUsesWith(kernel::LibraryCallOp::create(
        b, op.getLoc(), op->getResultTypes(),
        tensor_opt::runtime::gpu_calls::kMultiply, op->getOperands(),
        ArrayRef<int64_t>{*element, lhs->batch, lhs->lines, rhs->lines,
                          lhs->terms, lhs->hasTermsFirst,
                          !rhs->hasTermsFirst}));
    op.erase();
  }

  std::function<bool()> hasCublas = [] { return true; };
};

} // namespace

std::unique_ptr<Pass>
topt::createOffloadProducts(std::function<bool()> hasCublas) {
  return std::make_unique<OffloadProducts>(std::move(hasCublas));
}
