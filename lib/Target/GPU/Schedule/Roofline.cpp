//===- Roofline.cpp - The least time that a program would take ------------===//

#include "Target/GPU/Schedule/Roofline.h"

#include "Kernels/Buffers/Storage.h"
#include "Runtime/Gpu/Call.h"
#include "Support/Remarks.h"
#include "Target/GPU/Costs.h"
#include "Target/GPU/Schedule/Schedules.h"
#include "Target/GPU/Schedule/TensorCores.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

namespace mlir::topt::simt {

namespace gpu_calls = tensor_opt::runtime::gpu_calls;

// For each microsecond, by NVIDIA's data sheet of the H100 SXM. Cores do 64-bit
// operations at half the rate, and tensor cores 8-bit ones at twice.
constexpr double kBytes = 3.35e6, kOperations = 67e6, kTensorOperations = 989e6;
/// In microseconds. This one is assumed.
constexpr double kLaunch = 2;

namespace {

struct Cost {
  void add(const Cost &other, double times = 1) {
    time += times * other.time;
    transactions += times * other.transactions;
    launches += times * other.launches;
  }

  double time = 0, transactions = 0, launches = 0;
};

class Estimator {
public:
  explicit Estimator(const SymbolTable &symbols) : symbols(symbols) {}

  /// In a sequence, the steps have `oneBlock` and need no launch.
  Cost estimate(Block &block, bool oneBlock = false);

  llvm::SetVector<StringRef> omissions;

private:
  Cost estimate(Operation *op, bool oneBlock);
  Cost estimate(kernel::LaunchOp launch, bool oneBlock);
  Cost estimate(kernel::LibraryCallOp call);

  const SymbolTable &symbols;
};

} // namespace

static Cost launchFor(double transactions, double arithmeticTime) {
  return {kLaunch +
              std::max(transactions * kSectorBytes / kBytes, arithmeticTime),
          transactions, 1};
}

static double countTransactions(ValueRange buffers) {
  double bytes = 0;
  for (Value buffer : buffers)
    bytes += double(countBytes(buffer.getType()).getUsual());
  return std::ceil(bytes / kSectorBytes);
}

static double getArithmeticTime(const StageInfo &stage) {
  double points = stage.countPoints() * stage.getDensity();
  if (auto cores =
          isTiledProduct(stage) ? TensorCores::of(stage) : std::nullopt)
    return points * (cores->element.isInteger() ? 1 : 2) / kTensorOperations;
  return points * (stage.getProduct() ? 2 : stage.getArithmeticCost()) *
         (stage.getWidestBits() > 32 ? 2 : 1) / kOperations;
}

Cost Estimator::estimate(kernel::LaunchOp launch, bool oneBlock) {
  Operation *callee = symbols.lookup(launch.getKernel());
  if (auto sequence = dyn_cast<SequenceOp>(callee)) {
    Cost cost = estimate(sequence.getRegion().front(), !sequence.getPrologue());
    if (!sequence.getPrologue())
      cost.add(launchFor(0, 0));
    return cost;
  }
  auto kernel = cast<KernelOp>(callee);
  double time = 0;
  for (const StageInfo &stage : analyzeStages(kernel))
    time += oneBlock ? kLaunch * getGpuWork(stage) / kLaunchWork
                     : getArithmeticTime(stage);
  if (oneBlock)
    return {time};
  Cost cost = launchFor(
      std::ceil(countBytesMoved(kernel, kSectorBytes) / kSectorBytes), time);
  explainKernel(
      kernel,
      "estimate: {0:f1} us, for {1:N} transactions and {2:f1} us of arithmetic",
      cost.time, int64_t(cost.transactions), time);
  return cost;
}

Cost Estimator::estimate(kernel::LibraryCallOp call) {
  if (call.getCallee() == gpu_calls::kMarkGpuStep)
    return {};
  if (call.getCallee() == gpu_calls::kTransform)
    return launchFor(countTransactions(call.getInputs()), 0);
  if (call.getCallee() != gpu_calls::kMultiply) {
    omissions.insert(call.getCallee() == gpu_calls::kFactor
                         ? "factorisations"
                         : "calls on the host");
    return {};
  }
  // The batch, the rows, the columns and the terms follow the two types.
  double points = 1;
  for (int64_t size : call.getParameters().slice(2, 4))
    points *= double(size);
  // cuBLAS has tensor cores for f64, which make it as fast as f32.
  unsigned bits =
      cast<MemRefType>(call.getInputs()[0].getType()).getElementTypeBitWidth();
  return launchFor(
      countTransactions(call.getInputs()),
      2 * points / (bits >= 32 ? kOperations : kTensorOperations * 16 / bits));
}

Cost Estimator::estimate(Operation *op, bool oneBlock) {
  if (auto launch = dyn_cast<kernel::LaunchOp>(op))
    return estimate(launch, oneBlock);
  if (auto call = dyn_cast<kernel::LibraryCallOp>(op))
    return estimate(call);
  if (isa<memref::CopyOp>(op) && !oneBlock)
    return launchFor(countTransactions(op->getOperands()), 0);

  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  std::optional<APInt> count = loop ? loop.getStaticTripCount() : std::nullopt;
  Cost cost;
  for (Region &region : op->getRegions()) {
    if (region.empty())
      continue;
    Cost inner = estimate(region.front(), oneBlock);
    if (loop)
      cost.add(inner, count ? count->roundToDouble() : 1);
    else if (region.getRegionNumber() == 0 || inner.time < cost.time)
      cost = inner;
  }
  if (loop && !count && cost.time > 0)
    omissions.insert("all but one step of each loop of unknown length");
  return cost;
}

Cost Estimator::estimate(Block &block, bool oneBlock) {
  Cost cost;
  for (Operation &op : block)
    cost.add(estimate(&op, oneBlock));
  return cost;
}

void explainRoofline(func::FuncOp host, const SymbolTable &symbols) {
  Estimator estimator(symbols);
  Cost cost = estimator.estimate(host.front());
  std::string rest = llvm::join(estimator.omissions, "; ");
  explain(host.getLoc(),
          "roofline estimate for an H100, not a measurement: {0:f1} us; "
          "launches: {1:N}; transactions of 32 bytes: {2:N}{3}",
          cost.time, int64_t(cost.launches), int64_t(cost.transactions),
          rest.empty() ? "" : ". Left out: " + rest);
}

} // namespace mlir::topt::simt
