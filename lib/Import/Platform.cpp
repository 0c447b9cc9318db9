//===- Platform.cpp - Exports for several platforms -----------------------===//
//
// Each function of such an export takes the position of the running platform in
// a list that is not part of the text.
//
//===----------------------------------------------------------------------===//

#include "Import/Functions.h"
#include "Import/Importer.h"

using namespace mlir;
using namespace mlir::topt;

/// JAX exports for the CPU, CUDA, ROCm and the TPU.
static constexpr int64_t maxPlatforms = 4;

static bool takesPlatformIndex(func::FuncOp function) {
  if (!function || function.isExternal() || function.getNumArguments() == 0)
    return false;
  auto name = function.getArgAttrOfType<StringAttr>(0, "jax.global_constant");
  auto type = dyn_cast<RankedTensorType>(function.getArgumentTypes()[0]);
  return name && name == "_platform_index" && type && type.getRank() == 0 &&
         type.getElementType().isInteger();
}

static Region *getBranchOn(int64_t platform, Operation *op, unsigned depth = 0);

/// Follows the short chains of cases that map a platform to a branch.
static std::optional<uint64_t> evaluateOn(int64_t platform, Value value,
                                          unsigned depth) {
  constexpr unsigned maxChain = 8;
  if (auto argument = dyn_cast<BlockArgument>(value)) {
    if (argument.getArgNumber() == 0 &&
        takesPlatformIndex(
            dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp())))
      return platform;
    return std::nullopt;
  }
  Operation *op = value.getDefiningOp();
  if (depth > maxChain || op->getNumResults() != 1)
    return std::nullopt;
  if (auto constant = op->getAttrOfType<DenseIntElementsAttr>("value");
      constant && constant.isSplat())
    return constant.getSplatValue<APInt>().getLimitedValue();
  if (Region *branch = getBranchOn(platform, op, depth))
    op = &branch->front().back();
  else if (op->getName().stripDialect() != "convert")
    return std::nullopt;
  if (op->getNumOperands() != 1)
    return std::nullopt;
  return evaluateOn(platform, op->getOperand(0), depth + 1);
}

static Region *getBranchOn(int64_t platform, Operation *op, unsigned depth) {
  if (op->getName().getStringRef() != "stablehlo.case" ||
      op->getNumOperands() != 1 || op->getNumRegions() == 0)
    return nullptr;
  std::optional<uint64_t> index =
      evaluateOn(platform, op->getOperand(0), depth + 1);
  return index ? &op->getRegion(
                     std::min<uint64_t>(*index, op->getNumRegions() - 1))
               : nullptr;
}

/// Whether `op` is where `lax.platform_dependent` picks different branches for
/// different platforms. JAX's own lowering rules have a case around real work
/// at this point of the chain, and all their branches mean the same.
static bool isUsersChoice(Operation *op) {
  if (!getBranchOn(0, op) || op->getNumResults() != 1)
    return false;
  Operation *rule = op->getOperand(0).getDefiningOp();
  if (!rule || !getBranchOn(0, rule))
    return false;
  auto choiceOn = [&](int64_t platform) {
    return evaluateOn(platform, op->getResult(0), 0);
  };
  return choiceOn(0) && !llvm::all_equal(llvm::map_to_vector(
                            llvm::seq(maxPlatforms), choiceOn));
}

/// The platform on which LAPACK is called, or else any if they all agree.
static FailureOr<int64_t> findCpu(ModuleOp module) {
  SmallVector<unsigned> calls(maxPlatforms);
  module.walk([&](Operation *op) {
    auto target = op->getAttrOfType<StringAttr>("call_target_name");
    if (!target || !target.getValue().starts_with("lapack_"))
      return;
    for (int64_t platform : llvm::seq(maxPlatforms))
      calls[platform] +=
          getBranchOn(platform, op->getParentOp()) == op->getParentRegion();
  });
  if (auto *most = llvm::max_element(calls); *most)
    return most - calls.begin();

  WalkResult result = module.walk([](Operation *op) -> WalkResult {
    if (!isUsersChoice(op))
      return WalkResult::advance();
    return emitError(op->getLoc())
           << "this export for several platforms uses lax.platform_dependent, "
              "and its text does not say which platform is the CPU; export it "
              "with platforms=[\"cpu\"], or give the position in that list to "
              "tensor-opt --topt-import=platform-index=N";
  });
  if (result.wasInterrupted())
    return failure();
  return 0;
}

FailureOr<bool> topt::bindPlatformIndex(ModuleOp module, int64_t index) {
  auto functions = llvm::to_vector(llvm::make_filter_range(
      module.getOps<func::FuncOp>(), takesPlatformIndex));
  if (functions.empty())
    return false;
  FailureOr<int64_t> platform = index < 0 ? findCpu(module) : index;
  if (failed(platform))
    return failure();

  DenseSet<Attribute> names;
  for (func::FuncOp function : functions) {
    auto builder = OpBuilder::atBlockBegin(&function.front());
    Value argument = function.getArgument(0);
    argument.replaceAllUsesWith(
        TensorBuilder(builder, function.getLoc())
            .splat(elementOf(argument), {}, static_cast<double>(*platform)));
    if (failed(function.eraseArgument(0)))
      return failure();
    names.insert(FlatSymbolRefAttr::get(function));
  }
  module.walk([&](Operation *op) {
    for (StringRef attribute : {"callee", "decomposition"})
      if (Attribute callee = op->getAttr(attribute);
          callee && names.contains(callee) && op->getNumOperands() > 0)
        op->eraseOperand(0);
  });
  return true;
}
