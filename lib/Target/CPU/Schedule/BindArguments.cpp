//===- BindArguments.cpp - Packs the weights that a caller has bound ------===//

#include "Kernels/Buffers/Storage.h"
#include "Kernels/Preparation.h"
#include "Target/CPU/Passes.h"
#include "Target/CPU/Schedule/Nibbles.h"
#include "Target/CPU/Schedule/Panels.h"
#include "Target/CPU/Schedule/Schedules.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Pass/PassManager.h"

#include <set>

namespace mlir::topt {
#define GEN_PASS_DEF_CPUBINDARGUMENTS
#include "Target/CPU/Passes.h.inc"
} // namespace mlir::topt

namespace mlir::topt::cpu {

using kernel::LaunchOp;

namespace {

class Binder {
public:
  Binder(ModuleOp module, const CpuModel &target)
      : symbols(module), target(target) {}

  SmallVector<int64_t> findPackable(func::FuncOp function);
  void bind(func::FuncOp function, ArrayRef<int64_t> bound);

private:
  ArrayRef<Panels> getPanels(KernelOp kernel);
  void readFromPanels(LaunchOp launch, Preparation &preparation);
  void readFromNibbles(LaunchOp launch, Preparation &preparation);

  SymbolTable symbols;
  const CpuModel &target;
  std::map<Operation *, SmallVector<Panels, 0>> found;
  DenseMap<const Panels *, KernelOp> packers;
  std::map<SmallVector<const Panels *>, KernelOp> readers;
  /// Shared weights are packed once, if their products agree on how.
  std::map<std::pair<const Panels *, SmallVector<void *>>, Value> packed;

  DenseMap<Type, KernelOp> nibblePackers;
  std::map<std::pair<Operation *, SmallVector<unsigned>>, KernelOp>
      nibbleReaders;
  DenseMap<Value, Value> nibbles;
};

} // namespace

ArrayRef<Panels> Binder::getPanels(KernelOp kernel) {
  auto [entry, isNew] = found.try_emplace(kernel);
  if (isNew && kernel.getScheduleAttr())
    for (size_t stage : llvm::seq(kernel.getScheduleAttr().getStages().size()))
      if (std::optional<Panels> panels = Panels::find(kernel, stage, target))
        entry->second.push_back(std::move(*panels));
  return entry->second;
}

/// Runs `packer` once, before `reader` and any loop around that.
static Value pack(KernelOp packer, ValueRange inputs, LaunchOp reader,
                  Preparation &preparation) {
  Block &body = reader->getParentOfType<func::FuncOp>().front();
  OpBuilder b(body.findAncestorOpInBlock(*reader));
  auto fill = LaunchOp::create(b, reader.getLoc(), packer.getResultTypes(),
                               packer.getName(), inputs);
  preparation.add(fill);
  return fill.getResult(0);
}

void Binder::readFromPanels(LaunchOp launch, Preparation &preparation) {
  auto kernel = symbols.lookup<KernelOp>(launch.getKernel());
  SmallVector<const Panels *> chosen;
  for (const Panels &panels : getPanels(kernel)) {
    SmallVector<Value> inputs = llvm::map_to_vector(
        panels.inputs, [&](unsigned i) { return launch.getOperand(i); });
    if (!llvm::all_of(inputs, [&](Value x) { return preparation.isFixed(x); }))
      continue;
    KernelOp &packer = packers[&panels];
    if (!packer)
      packer = makePanelPacker(kernel, panels, symbols);
    Value &filled = packed[{&panels, llvm::map_to_vector(inputs, [](Value x) {
                              return x.getAsOpaquePointer();
                            })}];
    if (!filled)
      filled = pack(packer, inputs, launch, preparation);
    launch.getInputsMutable().append(filled);
    chosen.push_back(&panels);
  }
  if (chosen.empty())
    return;
  KernelOp &reader = readers[chosen];
  if (!reader)
    reader = makePanelReader(kernel, chosen, symbols, target);
  launch.setKernel(reader.getName());
}

void Binder::readFromNibbles(LaunchOp launch, Preparation &preparation) {
  auto kernel = symbols.lookup<KernelOp>(launch.getKernel());
  SmallVector<unsigned> chosen = findNibbleArguments(kernel);
  llvm::erase_if(chosen, [&](unsigned i) {
    return !preparation.isFixed(launch.getOperand(i));
  });
  if (chosen.empty())
    return;
  for (unsigned i : chosen) {
    Value bytes = launch.getOperand(i);
    KernelOp &packer = nibblePackers[bytes.getType()];
    if (!packer)
      symbols.insert(packer =
                         makeNibblePacker(launch.getLoc(), bytes.getType()));
    Value &filled = nibbles[bytes];
    if (!filled)
      filled = pack(packer, bytes, launch, preparation);
    launch.setOperand(i, filled);
  }
  KernelOp &reader = nibbleReaders[{kernel, chosen}];
  if (!reader) {
    symbols.insert(reader = kernel.clone());
    for (unsigned i : chosen)
      readAsNibbles(reader.getArgument(i), launch.getOperand(i).getType());
    eraseDeadCode(reader.front());
    updateType(reader);
  }
  launch.setKernel(reader.getName());
}

static SmallVector<LaunchOp> listLaunches(func::FuncOp function) {
  SmallVector<LaunchOp> launches;
  function.walk([&](LaunchOp launch) { launches.push_back(launch); });
  return launches;
}

/// So that what only went into panels is no longer passed.
static void dropUnusedArguments(KernelOp reader, ArrayRef<LaunchOp> launches) {
  llvm::BitVector unused;
  for (BlockArgument argument : reader.getArguments())
    unused.push_back(argument.use_empty());
  reader.front().eraseArguments(unused);
  updateType(reader);
  for (LaunchOp launch : launches)
    launch->eraseOperands(unused);
}

void Binder::bind(func::FuncOp function, ArrayRef<int64_t> bound) {
  Preparation preparation(function, bound,
                          /*takesKernels=*/!marks::recurring.get(function));
  SmallVector<LaunchOp> repeated = listLaunches(function);
  llvm::erase_if(repeated, [&](LaunchOp launch) {
    return preparation.isMoved(function.front().findAncestorOpInBlock(*launch));
  });
  for (LaunchOp launch : repeated)
    readFromPanels(launch, preparation);
  Launches launches = findLaunches(function->getParentOfType<ModuleOp>());
  for (KernelOp reader : llvm::make_second_range(readers))
    dropUnusedArguments(reader, launches[reader.getNameAttr()]);
  for (LaunchOp launch : repeated)
    readFromNibbles(launch, preparation);
  preparation.split();
}

SmallVector<int64_t> Binder::findPackable(func::FuncOp function) {
  std::set<int64_t> numbers;
  for (LaunchOp launch : listLaunches(function)) {
    auto add = [&](ArrayRef<unsigned> inputs) {
      SmallVector<int64_t> own;
      for (unsigned input : inputs) {
        Value source = stripReshapes(launch.getOperand(input));
        auto argument = dyn_cast<BlockArgument>(source);
        if (argument && argument.getOwner() == &function.front())
          own.push_back(argument.getArgNumber());
        else if (source.getDefiningOp<arith::ConstantOp>())
          own.push_back(-1);
      }
      if (own.size() == inputs.size())
        numbers.insert(own.begin(), own.end());
    };
    auto kernel = symbols.lookup<KernelOp>(launch.getKernel());
    for (const Panels &panels : getPanels(kernel))
      add(panels.inputs);
    for (unsigned input : findNibbleArguments(kernel))
      add(input);
  }
  return llvm::to_vector(numbers);
}

namespace {
struct BindArguments : topt::impl::CpuBindArgumentsBase<BindArguments> {
  using Base::Base;

  void runOnOperation() override {
    CpuModel target = CpuModel::of(vectors);
    ModuleOp module = getOperation();
    for (auto function : llvm::to_vector(module.getOps<func::FuncOp>())) {
      if (DenseI64ArrayAttr bound = marks::bound.take(function)) {
        for (int64_t number : bound.asArrayRef())
          if (uint64_t(number) >= function.getNumArguments() ||
              hasOpenSize(function.getArgument(number).getType())) {
            function.emitError("has no argument ")
                << number << " of known size to bind";
            return signalPassFailure();
          }
        Binder(module, target).bind(function, bound);
        // For the kernels that pack.
        OpPassManager pm(ModuleOp::getOperationName());
        pm.addPass(createCpuChooseSchedules({vectors}));
        if (failed(runPipeline(pm, module)))
          return signalPassFailure();
      } else if (marks::recurring.get(function)) {
        marks::packable.set(
            function,
            DenseI64ArrayAttr::get(
                &getContext(), Binder(module, target).findPackable(function)));
      }
    }
  }
};
} // namespace

} // namespace mlir::topt::cpu
