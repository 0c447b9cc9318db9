//===- HostCode.cpp - Machine code for this CPU, on several threads -------===//
//
// The functions of a program are shared out among modules. Each thread converts
// its own, translates it into its own LLVM context, and makes an object file.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/HostCode.h"

#include "CodeGen/CodeGen.h"
#include "CodeGen/Machines.h"
#include "Support/FatalErrors.h"
#include "Support/Loan.h"
#include "Support/Stop.h"
#include "Target/CPU/LLVM/ConvertToLLVM.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/Verifier.h"
#include "llvm/ADT/EquivalenceClasses.h"

#include <list>

#include <pthread.h>
#include <sched.h>

using namespace mlir;
using namespace mlir::topt;

// Costs are in ops, each of which takes about 25 us.
static constexpr size_t kFunctionCost = 25, kRegionCost = 10;
/// A thread takes this long to start, and to set up and link its part.
static constexpr size_t kThreadCost = 50;

namespace {

/// Setting up LLVM's passes takes as long as a small kernel does, so one set
/// serves many modules.
class ObjectWriter {
public:
  explicit ObjectWriter(StringRef cpu)
      : machine(llvm::cantFail(createTargetMachine("", cpu))) {}

  /// `isPart` if other object files call its functions.
  std::unique_ptr<llvm::MemoryBuffer> compile(llvm::Module &module,
                                              bool isPart) {
    optimizeLLVM(module, *machine);
    for (llvm::Function &function : module)
      if (isPart && function.hasLocalLinkage()) {
        function.setLinkage(llvm::GlobalValue::ExternalLinkage);
        // Parts may be loaded further apart than a relative address reaches.
        function.setDSOLocal(false);
      }
    bytes.clear();
    generator->run(module);
    return llvm::MemoryBuffer::getMemBufferCopy(stream.str());
  }

private:
  std::unique_ptr<llvm::TargetMachine> machine;
  SmallVector<char, 0> bytes;
  llvm::raw_svector_ostream stream{bytes};
  std::unique_ptr<CodeGenerator> generator =
      llvm::cantFail(CodeGenerator::create(
          *machine, llvm::CodeGenFileType::ObjectFile, stream));
};

/// Does its work by the time that it is destroyed, on a thread of its own if
/// one can be had. That starts on another CPU: in a virtual machine, Linux
/// often leaves a new thread behind its parent for milliseconds.
class Worker {
public:
  explicit Worker(std::function<void()> work) : work(std::move(work)) {
    constexpr size_t kStackBytes = size_t{8} << 20;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, kStackBytes);
    if (sched_getaffinity(0, sizeof(cpus), &cpus) == 0 &&
        CPU_COUNT(&cpus) > 1) {
      cpu_set_t others = cpus;
      CPU_CLR(sched_getcpu(), &others);
      pthread_attr_setaffinity_np(&attributes, sizeof(others), &others);
    }
    isStarted = pthread_create(&thread, &attributes, start, this) == 0;
    pthread_attr_destroy(&attributes);
  }

  Worker(const Worker &) = delete;
  Worker &operator=(const Worker &) = delete;

  ~Worker() {
    if (isStarted)
      pthread_join(thread, nullptr);
    else
      work();
  }

private:
  static void *start(void *self) {
    auto &worker = *static_cast<Worker *>(self);
    if (CPU_COUNT(&worker.cpus) > 1)
      sched_setaffinity(0, sizeof(worker.cpus), &worker.cpus);
    worker.work();
    return nullptr;
  }

  std::function<void()> work;
  cpu_set_t cpus{};
  pthread_t thread{};
  bool isStarted = false;
};

/// The functions that one thread compiles, and what became of them.
struct Part {
  SmallVector<func::FuncOp> functions;
  size_t cost = 0;
  OwningOpRef<ModuleOp> module;
  std::unique_ptr<llvm::MemoryBuffer> object;
  std::optional<std::string> fatalError;
};

} // namespace

static std::unique_ptr<llvm::MemoryBuffer>
compile(llvm::Module &module, const llvm::TargetMachine &machine, bool isPart) {
  if (&machine != &getHostMachine())
    return ObjectWriter(machine.getTargetCPU()).compile(module, isPart);
  // The passes keep the memory that their largest module needed.
  constexpr size_t kMostInstructionsForReuse = 20'000;
  Loan<ObjectWriter> writer([] { return std::make_unique<ObjectWriter>(""); });
  if (module.getInstructionCount() > kMostInstructionsForReuse)
    writer.retire();
  return writer->compile(module, isPart);
}

std::unique_ptr<llvm::MemoryBuffer> topt::compileForHost(llvm::Module &module) {
  return compile(module, getHostMachine(), /*isPart=*/false);
}

/// The least that can be compiled apart: a function and those inlined into it.
static std::vector<Part> findUnits(ModuleOp program,
                                   const LLVMConversion &conversion) {
  llvm::EquivalenceClasses<StringAttr> together;
  SmallVector<std::pair<func::FuncOp, size_t>> costs;
  for (auto function : program.getOps<func::FuncOp>()) {
    if (function.isExternal())
      continue;
    StringAttr name = function.getSymNameAttr();
    size_t cost = conversion.isInlined(name) ? 0 : kFunctionCost;
    function.getBody().walk([&](Operation *op) {
      cost += kRegionCost * op->getNumRegions() +
              !(op->hasTrait<OpTrait::ConstantLike>() ||
                isa<arith::IndexCastOp>(op));
      auto call = dyn_cast<func::CallOp>(op);
      if (call && conversion.isInlined(call.getCalleeAttr().getAttr()))
        together.unionSets(name, call.getCalleeAttr().getAttr());
    });
    costs.emplace_back(function, cost);
  }
  std::vector<Part> units;
  DenseMap<StringAttr, size_t> positions;
  for (auto [function, cost] : costs) {
    auto [position, isNew] = positions.try_emplace(
        together.getOrInsertLeaderValue(function.getSymNameAttr()),
        units.size());
    Part &unit = isNew ? units.emplace_back() : units[position->second];
    unit.functions.push_back(function);
    unit.cost += cost;
  }
  return units;
}

/// Gives each unit, largest first, to the part that has least so far.
static std::vector<Part> shareOut(std::vector<Part> units, size_t threads) {
  llvm::sort(units,
             [](const Part &a, const Part &b) { return a.cost > b.cost; });
  size_t largest = units.empty() ? 1 : units.front().cost, rest = 0;
  for (const Part &unit : llvm::drop_begin(units, !units.empty()))
    rest += unit.cost;
  // More threads would only wait for the largest unit.
  size_t count = std::min(
      {threads, units.size(), 2 + 2 * rest / largest, 1 + rest / kThreadCost});
  std::vector<Part> parts(std::max<size_t>(count, 1));
  for (const Part &unit : units) {
    Part &part = *llvm::min_element(
        parts, [](const Part &a, const Part &b) { return a.cost < b.cost; });
    part.cost += unit.cost;
    part.functions.append(unit.functions);
  }
  return parts;
}

/// Moves each function into its part's module, and leaves a declaration.
static void takeFunctions(ModuleOp program, MutableArrayRef<Part> parts) {
  for (Part &part : parts) {
    part.module = ModuleOp::create(program.getLoc());
    for (func::FuncOp function : part.functions) {
      auto declaration = OpBuilder(function).cloneWithoutRegions(function);
      declaration.setPrivate();
      // A location may hold the line table of a definition.
      declaration->setLoc(UnknownLoc::get(program.getContext()));
      function->moveBefore(part.module->getBody(),
                           part.module->getBody()->end());
    }
  }
}

/// Gives `part` all that is left of `program` and that it does not define, so
/// small constants are in each part, where instructions can fold them.
static void copyDeclarations(ModuleOp program, Part &part) {
  DenseSet<StringAttr> defined;
  for (func::FuncOp function : part.functions)
    defined.insert(function.getSymNameAttr());
  auto builder = OpBuilder::atBlockEnd(part.module->getBody());
  for (Operation &op : *program.getBody())
    if (auto function = dyn_cast<func::FuncOp>(op);
        !function || !defined.contains(function.getSymNameAttr()))
      builder.clone(op);
}

LogicalResult topt::compileForHost(ModuleOp program,
                                   const llvm::TargetMachine &host, int threads,
                                   bool verify, Objects &objects) {
  LLVMConversion conversion(program, CpuModel::of(host));
  std::vector<Part> parts = shareOut(findUnits(program, conversion), threads);
  takeFunctions(program, parts);

  auto compilePart = [&, flag = StopScope::getFlag()](Part &part) {
    StopScope stop(flag);
    part.fatalError = catchFatalError([&] {
      copyDeclarations(program, part);
      if (failed(conversion.convert(*part.module)) || isStopping() ||
          (verify && failed(mlir::verify(*part.module))))
        return;
      llvm::LLVMContext context;
      context.setDiscardValueNames(true);
      std::unique_ptr<llvm::Module> code =
          translateToLLVM(*part.module, context, host, verify);
      part.module = nullptr;
      if (code && !isStopping())
        part.object = compile(*code, host, parts.size() > 1);
    });
  };
  // This only makes the context lock what it shares.
  program.getContext()->enableMultithreading(parts.size() > 1);
  {
    std::list<Worker> workers;
    for (Part &part : llvm::drop_begin(parts))
      workers.emplace_back([&] { compilePart(part); });
    compilePart(parts.front());
  }
  program.getContext()->disableMultithreading();

  // It could not leave while the workers were using this frame.
  for (Part &part : parts)
    if (part.fatalError)
      llvm::report_fatal_error(Twine(*part.fatalError));
  for (Part &part : parts)
    objects.push_back(std::move(part.object));
  return success(!llvm::is_contained(objects, nullptr));
}
