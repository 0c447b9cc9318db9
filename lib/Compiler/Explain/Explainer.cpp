//===- Explainer.cpp - Writes the report of one compilation ---------------===//

#include "Compiler/Explain/Explainer.h"

#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Buffers/CopyCauses.h"
#include "Kernels/Buffers/Storage.h"
#include "Runtime/Gpu/Call.h"
#include "Support/Remarks.h"
#include "Target/CPU/Schedule/Tiling.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Interfaces/LoopLikeInterface.h"

#include <set>

using namespace mlir;
using namespace mlir::topt;
using llvm::formatv;
using tensor_opt::Report;

class Explainer::Listener : public remark::detail::MLIRRemarkStreamerBase {
public:
  explicit Listener(Explainer &owner) : owner(owner) {}

  void streamOptimizationRemark(const remark::detail::Remark &remark) final {
    std::string text;
    for (const auto &argument : remark.getArgs())
      text += argument.val;
    auto launch = owner.firstLaunches.find(remark.getFunction());
    std::vector<std::string> *lines = &owner.report.remarks;
    if (launch != owner.firstLaunches.end())
      lines = &owner.report.steps[launch->second].details;
    else
      text = owner.sourceOps.getPlace(remark.getLocation()) + ": " + text;
    // Inlining and unrolling repeat an op.
    if (said.insert({lines, text}).second)
      lines->push_back(text);
  }

private:
  Explainer &owner;
  std::set<std::pair<const void *, std::string>> said;
};

class Explainer::StepReader {
public:
  StepReader(Explainer &owner, ModuleOp module)
      : owner(owner), report(owner.report), symbols(module) {}

  void read(Block &block, unsigned depth);

  /// The op of each step that can be timed.
  SmallVector<std::pair<Operation *, size_t>> timed;

private:
  Report::Step &addStep(unsigned depth) {
    return report.steps.emplace_back(Report::Step{depth});
  }
  /// The names of the buffers among `values`, which the last step uses.
  std::string list(ValueRange values);
  std::string use(Value buffer);
  void readLaunch(kernel::LaunchOp launch, Report::Step &step);
  void readControlFlow(Operation *op, unsigned depth);

  Explainer &owner;
  Report &report;
  SymbolTable symbols;
  DenseMap<Value, size_t> temporaries;
};

std::string Explainer::StepReader::use(Value buffer) {
  if (auto argument = dyn_cast<BlockArgument>(buffer)) {
    unsigned number = argument.getArgNumber();
    if (number < owner.argumentCount)
      return "arg" + std::to_string(number);
    number -= owner.argumentCount;
    DenseI64ArrayAttr bytes =
        marks::prepared.get(argument.getOwner()->getParentOp());
    auto prepared = static_cast<unsigned>(bytes ? bytes.size() : 0);
    return number < prepared ? "prepared" + std::to_string(number)
                             : "result" + std::to_string(number - prepared);
  }
  if (auto borrowed = buffer.getDefiningOp<memref::ReinterpretCastOp>())
    return use(borrowed.getSource());
  auto view = buffer.getDefiningOp<memref::ViewOp>();
  if (!view)
    return "constant";
  size_t step = report.steps.size() - 1;
  auto [entry, isNew] = temporaries.try_emplace(view, temporaries.size());
  if (isNew)
    report.temporaries.push_back(
        {formatv("{0}x{1}", formatExtents(getExtents(view.getType())),
                 view.getType().getElementType()),
         getSize(view.getByteShift())->getEstimate(),
         countBytes(view.getType()).getEstimate(), step});
  report.temporaries[entry->second].lastStep = step;
  return "t" + std::to_string(entry->second);
}

std::string Explainer::StepReader::list(ValueRange values) {
  SmallVector<std::string> names;
  for (Value value : values)
    if (isa<MemRefType>(value.getType()))
      names.push_back(use(value));
  return llvm::join(names, ", ");
}

static std::string describeStage(const StageInfo &stage) {
  const char *kind = isa<kernel::ProcedureOp>(stage.getOp()) ? "procedure"
                     : stage.getProduct()                    ? "product"
                     : stage.getReduced().empty()            ? "map"
                                                             : "reduction";
  std::string text = kind + (" " + formatExtents(stage.getParallelExtents()));
  if (!stage.getReduced().empty())
    text += " over " + formatExtents(stage.getReducedExtents());
  if (!stage.getBounds().empty())
    text += formatv(" ({0:P0} needed)", stage.getDensity());
  return text;
}

static std::string describeTiles(KernelOp kernel) {
  auto tiling = cpu::CallTiling::of(kernel, analyzeStages(kernel));
  int64_t tasks = tiling.countTasks().getEstimate();
  std::string when =
      tiling.countTasks().isOpen() ? ", at the estimated sizes" : "";
  if (kernel.getScheduleAttr().getSplitsTerms())
    return formatv("tasks: {0}, each with a part of the terms{1}", tasks, when);
  if (!tiling.halvings.empty())
    when = formatv(", or up to {0} for many threads",
                   ShapedType::getNumElements(tiling.listSpreads().back()));
  return formatv("tiles: {0} of {1}; tasks: {2}{3}",
                 tiling.countTiles().getEstimate(),
                 formatSizes(getUsual(tiling.maxSizes)), tasks, when);
}

static std::string describeProduct(kernel::StageOp stage,
                                   kernel::ProductScheduleAttr product) {
  return formatv(
      "product: {0} {4}, {1} terms at a time; rows {2}, columns {3}",
      formatSizes(product.getRegisters()),
      ShapedType::getNumElements(product.getDepth()),
      product.getPacksRows() ? "packed" : "in place",
      product.getPacksColumns() ? "packed"
      : stage.getPanelWidth()   ? "packed once"
                                : "in place",
      StageInfo(stage).getProduct().value_or(Product()).isOnMatrixUnit()
          ? "on the matrix unit"
          : "in registers");
}

void Explainer::StepReader::readLaunch(kernel::LaunchOp launch,
                                       Report::Step &step) {
  auto kernel = symbols.lookup<KernelOp>(launch.getKernel());
  step.kernel = launch.getKernel();
  OperandRange operands = launch.getInputs();
  std::string inputs = list(operands.drop_back(kernel.getNumResults()));
  step.title = formatv("{0}({1}) -> {2}", launch.getKernel(), inputs,
                       list(operands.take_back(kernel.getNumResults())));

  auto [first, isNew] = owner.firstLaunches.try_emplace(
      launch.getKernel(), report.steps.size() - 1);
  if (!isNew) {
    // Equal kernels are one function, which has the locations of the first.
    step.details = owner.sourceOps.describe(launch.getLoc());
    step.details.push_back(formatv("as in step {0}", first->second));
    step.flops = report.steps[first->second].flops;
    step.bytes = report.steps[first->second].bytes;
    return;
  }
  SmallVector<Location> locations;
  SmallVector<std::string> stages;
  for (Operation *stage : kernel.getStages()) {
    stages.push_back(describeStage(StageInfo(stage)));
    stage->walk([&](Operation *op) {
      if (!op->hasTrait<OpTrait::ConstantLike>())
        locations.push_back(op->getLoc());
    });
  }
  step.details = owner.sourceOps.describe(locations);
  step.details.push_back("stages: " + llvm::join(stages, ", "));
  if (kernel::ScheduleAttr schedule = kernel.getScheduleAttr()) {
    step.details.push_back(describeTiles(kernel));
    for (auto [stage, own] :
         llvm::zip(kernel.getStages(), schedule.getStages()))
      if (auto product = dyn_cast<kernel::ProductScheduleAttr>(own))
        step.details.push_back(
            describeProduct(cast<kernel::StageOp>(stage), product));
  }
  step.flops = countFlops(kernel);
  step.bytes = countBytesMoved(kernel);
}

void Explainer::StepReader::readControlFlow(Operation *op, unsigned depth) {
  Report::Step &step = report.steps.back();
  auto loop = dyn_cast<LoopLikeOpInterface>(op);
  std::optional<APInt> count = loop ? loop.getStaticTripCount() : std::nullopt;
  step.title = count  ? formatv("loop, {0} times", count->getZExtValue()).str()
               : loop ? "loop"
                      : "branch";
  step.details = owner.sourceOps.describe(op->getLoc());
  for (Region &region : op->getRegions()) {
    if (!loop && region.getRegionNumber() > 0 && !region.empty())
      addStep(depth).title = "or";
    for (Block &block : region)
      read(block, depth + 1);
  }
}

void Explainer::StepReader::read(Block &block, unsigned depth) {
  SmallVector<Operation *> scalars;
  auto addScalarCode = [&] {
    std::vector<std::string> details = owner.sourceOps.describe(
        llvm::map_to_vector(scalars, std::mem_fn(&Operation::getLoc)));
    if (!details.empty()) {
      Report::Step &step = addStep(depth);
      step.title = "scalar code";
      step.details = std::move(details);
      for (Operation *op : scalars)
        list(op->getOperands());
    }
    scalars.clear();
  };
  auto isStep = [](Operation *op) {
    return isa<kernel::LaunchOp, kernel::LibraryCallOp, memref::CopyOp,
               LoopLikeOpInterface>(op);
  };
  auto holdsStep = [&](Operation &op) {
    return op
        .walk([&](Operation *inner) {
          return isStep(inner) ? WalkResult::interrupt()
                               : WalkResult::advance();
        })
        .wasInterrupted();
  };

  for (Operation &op : block.without_terminator()) {
    if (auto arena = dyn_cast<memref::AllocOp>(op)) {
      report.arenaBytes = countBytes(arena.getType()).getEstimate();
      continue;
    }
    if (!holdsStep(op)) {
      if (!isa<memref::ViewOp, memref::ReinterpretCastOp, memref::GetGlobalOp,
               arith::ConstantOp, kernel::SizeOp>(op))
        op.walk([&](Operation *inner) { scalars.push_back(inner); });
      continue;
    }
    addScalarCode();
    timed.emplace_back(&op, report.steps.size());
    Report::Step &step = addStep(depth);
    if (auto launch = dyn_cast<kernel::LaunchOp>(op)) {
      readLaunch(launch, step);
    } else if (auto call = dyn_cast<kernel::LibraryCallOp>(op)) {
      step.title =
          formatv("library call {0}({1}), on the {2}", call.getCallee(),
                  list(call.getInputs()),
                  tensor_opt::runtime::gpu_calls::isOnDevice(call.getCallee())
                      ? "device"
                      : "host");
      step.details = owner.sourceOps.describe(op.getLoc());
    } else if (auto copy = dyn_cast<memref::CopyOp>(op)) {
      std::string source = use(copy.getSource());
      step.title = "copy " + source + " -> " + use(copy.getTarget());
      step.details = owner.sourceOps.describe(op.getLoc());
      if (StringRef cause = getCause(op.getLoc()); !cause.empty())
        step.details.insert(step.details.begin(), "why: " + cause.str());
      step.bytes = 2 * countBytes(copy.getSource().getType()).getEstimate();
    } else {
      readControlFlow(&op, depth);
    }
  }
  addScalarCode();
}

static void markStep(Operation *op, int64_t number) {
  OpBuilder builder(op);
  for (int64_t hasEnded : {0, 1}) {
    kernel::LibraryCallOp::create(
        builder, op->getLoc(), TypeRange(), tensor_opt::runtime::kMarkStep,
        ValueRange(), ArrayRef({number, hasEnded}), /*has_side_effect=*/true);
    builder.setInsertionPointAfter(op);
  }
}

namespace {
struct Explain : PassWrapper<Explain, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Explain)

  explicit Explain(std::function<void(ModuleOp)> read)
      : read(std::move(read)) {}
  void runOnOperation() final { read(getOperation()); }

  std::function<void(ModuleOp)> read;
};
} // namespace

std::unique_ptr<Pass> Explainer::createPass(bool profile) {
  return std::make_unique<Explain>([this, profile](ModuleOp module) {
    StepReader reader(*this, module);
    for (auto function : module.getOps<func::FuncOp>())
      if (function.isPublic() && function.getName() == functionName)
        reader.read(function.front(), 0);
    if (profile)
      for (auto [op, number] : reader.timed)
        markStep(op, static_cast<int64_t>(number));
  });
}

Explainer::Explainer(func::FuncOp function, StringRef file)
    : context(*function.getContext()),
      sourceOps(function->getParentOfType<ModuleOp>(), file),
      functionName(function.getName()),
      argumentCount(function.getNumArguments()) {
  (void)remark::enableOptimizationRemarks(
      context, std::make_unique<Listener>(*this),
      std::make_unique<remark::RemarkEmittingPolicyAll>(),
      {.all = ".*", .passed = "", .missed = "", .analysis = "", .failed = ""});
}

Explainer::~Explainer() { context.setRemarkEngine(nullptr); }

Report Explainer::takeReport(int64_t workspaceBytes, int64_t scratchBytes) {
  report.workspaceBytes = workspaceBytes;
  report.scratchBytes = scratchBytes;
  return std::move(report);
}
