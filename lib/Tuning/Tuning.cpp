//===- Tuning.cpp - Searches for a program's schedules on this machine ----===//
//
// A kernel is timed inside its program, where it meets its real data and the
// caches that its neighbours leave. A profile tells the kernels apart, so each
// compilation tries a candidate for every one of them.
//
//===----------------------------------------------------------------------===//

#include "Tuning/Tuning.h"

#include "CodeGen/Machines.h"
#include "Compiler/Compilation.h"
#include "Kernels/Analysis/StageInfo.h"
#include "Runtime/Context.h"
#include "Target/CPU/Backend.h"
#include "Tuning/Candidates.h"
#include "Tuning/Trial.h"

namespace tensor_opt {

using mlir::topt::ScheduleTable;
using mlir::topt::kernel::KernelOp;
using mlir::topt::kernel::ScheduleAttr;

/// A kernel with a smaller share of a call is left alone.
static constexpr double kLeastShare = 0.01;
/// A candidate must take at most this part of the time, in each of the races.
static constexpr double kWinningRatio = 0.97;
static constexpr Seconds kRaces[] = {Seconds(0.015), Seconds(0.05),
                                     Seconds(0.1)};

namespace {

struct TunedKernel {
  KernelOp op;
  std::string key;
  mlir::topt::Candidates candidates;
  int tried = 0, wrong = 0;
};

struct Proposal {
  TunedKernel *kernel;
  ScheduleAttr schedule;
};

class Search {
public:
  Search(llvm::MemoryBufferRef source, const CompileOptions &options,
         llvm::ArrayRef<Literal> arguments)
      : source(source), options(options), arguments(arguments) {
    if (options.scheduleTable)
      table = *options.scheduleTable;
  }

  /// Picks the kernels of `module` that are worth a search.
  llvm::Error start(mlir::ModuleOp module, const mlir::topt::CpuModel &model);
  /// Whether any kernel had a candidate left.
  llvm::Expected<bool> runRound();
  llvm::Expected<ScheduleTable> finish(llvm::raw_ostream &log);

private:
  /// With the best schedules so far, but for `proposals`.
  llvm::Expected<Trial> runWith(llvm::ArrayRef<Proposal> proposals) const;
  llvm::Error judge(llvm::ArrayRef<Proposal> proposals);

  llvm::MemoryBufferRef source;
  const CompileOptions &options;
  llvm::ArrayRef<Literal> arguments;
  std::vector<TunedKernel> kernels;
  /// The best so far, which `leader` runs.
  ScheduleTable table;
  Trial original, leader;
};

} // namespace

llvm::Expected<Trial>
Search::runWith(llvm::ArrayRef<Proposal> proposals) const {
  auto changed = std::make_shared<ScheduleTable>(table);
  for (auto [kernel, schedule] : proposals)
    changed->set(kernel->key, kernel->op, schedule);
  CompileOptions given = options;
  given.scheduleTable = std::move(changed);
  return Trial::run(source, std::move(given), arguments);
}

/// Sums that are set against each other round alike only while their schedules
/// are alike.
static bool mayChange(KernelOp kernel) {
  return kernel.getScheduleAttr() &&
         llvm::none_of(kernel.getStages(), [](mlir::Operation *stage) {
           return mlir::topt::StageInfo(stage).isCompared();
         });
}

llvm::Error Search::start(mlir::ModuleOp module,
                          const mlir::topt::CpuModel &model) {
  for (Trial *trial : {&original, &leader})
    if (llvm::Error error = runWith({}).moveInto(*trial))
      return error;
  if (llvm::Error error = leader.checkAgainst(original))
    return about("no schedule can be checked, since two runs of the program "
                 "differ",
                 std::move(error));
  if (llvm::Error error = Trial::race(original, leader, kRaces[1]))
    return error;
  std::string modelName = mlir::topt::createCpuBackend(model)->getModelName();
  for (auto kernel : module.getOps<KernelOp>()) {
    if (!mayChange(kernel) ||
        original.getTime(kernel.getName()) < kLeastShare * original.getTime())
      continue;
    kernels.push_back(
        {kernel, ScheduleTable::getKey(modelName, kernel), {kernel, model}});
    table.set(kernels.back().key, kernel, kernel.getScheduleAttr());
  }
  return llvm::Error::success();
}

llvm::Error Search::judge(llvm::ArrayRef<Proposal> proposals) {
  llvm::Expected<Trial> trial = runWith(proposals);
  if (llvm::errorToBool(trial ? trial->checkAgainst(original)
                              : trial.takeError())) {
    if (proposals.size() == 1) {
      ++proposals.front().kernel->wrong;
      return llvm::Error::success();
    }
    size_t half = proposals.size() / 2;
    if (llvm::Error error = judge(proposals.take_front(half)))
      return error;
    return judge(proposals.drop_front(half));
  }

  llvm::SmallVector<Proposal> winners(proposals);
  for (Seconds time : kRaces) {
    if (llvm::Error error = Trial::race(leader, *trial, time))
      return error;
    llvm::erase_if(winners, [&](const Proposal &proposal) {
      llvm::StringRef name = proposal.kernel->op.getName();
      return trial->getTime(name) >= kWinningRatio * leader.getTime(name);
    });
    if (winners.empty())
      return llvm::Error::success();
  }
  // Only a whole program that has been checked may lead.
  if (winners.size() < proposals.size()) {
    trial = runWith(winners);
    if (llvm::errorToBool(trial ? trial->checkAgainst(original)
                                : trial.takeError()))
      return llvm::Error::success();
  }
  leader = std::move(*trial);
  for (auto [kernel, schedule] : winners) {
    kernel->candidates.setBest(schedule);
    table.set(kernel->key, kernel->op, schedule);
  }
  return llvm::Error::success();
}

llvm::Expected<bool> Search::runRound() {
  llvm::SmallVector<Proposal> proposals;
  for (TunedKernel &kernel : kernels)
    if (ScheduleAttr schedule = kernel.candidates.next()) {
      proposals.push_back({&kernel, schedule});
      ++kernel.tried;
    }
  if (proposals.empty())
    return false;
  if (llvm::Error error = judge(proposals))
    return error;
  return true;
}

llvm::Expected<ScheduleTable> Search::finish(llvm::raw_ostream &log) {
  if (llvm::Error error = Trial::race(original, leader, 2 * kRaces[2]))
    return error;
  // One kernel's gain may be its neighbour's loss.
  bool isFaster = leader.getTime() < original.getTime();
  bool anyChanged = false;
  for (TunedKernel &kernel : kernels) {
    llvm::StringRef name = kernel.op.getName();
    log << name << ": " << formatTime(original.getTime(name));
    if (isFaster &&
        kernel.candidates.getBest() != kernel.op.getScheduleAttr()) {
      log << " -> " << formatTime(leader.getTime(name));
      anyChanged = true;
    } else {
      log << ", unchanged";
      table.set(kernel.key, kernel.op, kernel.op.getScheduleAttr());
    }
    log << "; tried " << countOf(kernel.tried, "schedule");
    if (kernel.wrong > 0)
      log << ", of which " << kernel.wrong << " gave other results";
    log << '\n';
  }
  log << "a call: " << formatTime(original.getTime())
      << (anyChanged ? " -> " + formatTime(leader.getTime()) : ", unchanged")
      << '\n';
  return table;
}

llvm::Expected<ScheduleTable> tune(llvm::MemoryBufferRef source,
                                   CompileOptions options,
                                   ArgumentSource getArguments, Seconds budget,
                                   llvm::raw_ostream &log) {
  auto end = std::chrono::steady_clock::now() + budget;
  if (llvm::Error error = mlir::topt::loadSchedules(options))
    return error;
  auto machine = mlir::topt::getRunnableMachine(options.cpu);
  if (!machine)
    return machine.takeError();

  runtime::IeeeModeScope ieee;
  mlir::topt::Compilation compilation(options);
  if (llvm::Error error = compilation.load(source))
    return error;
  llvm::Expected<Signature> signature = Signature::read(compilation);
  if (!signature)
    return signature.takeError();
  auto arguments = getArguments(*signature, compilation.getEstimates());
  if (!arguments)
    return arguments.takeError();
  auto shapes = llvm::map_to_vector(*arguments, std::mem_fn(&Literal::shape));
  if (llvm::Error error = signature->checkArguments(shapes))
    return error;
  options.alwaysSpecializes |= compilation.getEstimates().empty();
  if (!options.alwaysSpecializes)
    compilation.generalize();
  else if (llvm::Error error =
               Signature::specialize(compilation, shapes).takeError())
    return error;
  llvm::Expected<mlir::ModuleOp> module = compilation.formKernels();
  if (!module)
    return module.takeError();

  Search search(source, options, *arguments);
  if (llvm::Error error =
          search.start(*module, mlir::topt::CpuModel::of(**machine)))
    return error;
  for (bool goesOn = true; goesOn;) {
    if (llvm::Error error = search.runRound().moveInto(goesOn))
      return error;
    goesOn &= std::chrono::steady_clock::now() < end;
  }
  return search.finish(log);
}

} // namespace tensor_opt
