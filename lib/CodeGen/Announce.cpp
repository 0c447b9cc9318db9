//===- Announce.cpp - Telling gdb and perf of the JIT's code --------------===//

#include "CodeGen/Announce.h"

#include "llvm/ExecutionEngine/Orc/Debugging/DebugInfoSupport.h"
#include "llvm/ExecutionEngine/Orc/Debugging/ELFDebugObjectPlugin.h"
#include "llvm/ExecutionEngine/Orc/Debugging/PerfSupportPlugin.h"
#include "llvm/ExecutionEngine/Orc/TargetProcess/JITLoaderPerf.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace llvm::jitlink;
using namespace llvm::orc;

namespace {

/// ORC's plugin writes all the line tables of an object and then all its
/// functions, but perf pairs a function with the table just before it. So this
/// shows it one function at a time.
class PerfPlugin : public PerfSupportPlugin {
public:
  explicit PerfPlugin(ExecutorProcessControl &process)
      : PerfSupportPlugin(
            process, ExecutorAddr::fromPtr(llvm_orc_registerJITLoaderPerfStart),
            ExecutorAddr::fromPtr(llvm_orc_registerJITLoaderPerfEnd),
            ExecutorAddr::fromPtr(llvm_orc_registerJITLoaderPerfImpl),
            /*EmitDebugInfo=*/true, /*EmitUnwindInfo=*/false) {}

  void modifyPassConfig(MaterializationResponsibility &unit, LinkGraph &graph,
                        PassConfiguration &passes) override {
    // No relocation leads to a local function, so its name would be pruned.
    passes.PrePrunePasses.push_back(markAllSymbolsLive);
    passes.PrePrunePasses.push_back(preserveDebugSections);
    PerfSupportPlugin::modifyPassConfig(unit, graph, passes);
    LinkGraphPassFunction &record = passes.PostFixupPasses.back();
    record = [all = std::move(record)](LinkGraph &linked) mutable {
      return recordEach(linked, all);
    };
  }

private:
  static Error recordEach(LinkGraph &graph, LinkGraphPassFunction &record) {
    SmallVector<jitlink::Symbol *> functions;
    for (jitlink::Symbol *symbol : graph.defined_symbols())
      if (symbol->isCallable())
        functions.push_back(symbol);
    for (jitlink::Symbol *function : functions)
      function->setCallable(false);
    for (jitlink::Symbol *function : functions) {
      function->setCallable(true);
      if (Error error = record(graph))
        return error;
      function->setCallable(false);
    }
    for (jitlink::Symbol *function : functions)
      function->setCallable(true);
    return Error::success();
  }
};

} // namespace

void mlir::topt::announceLinkedCode(ObjectLinkingLayer &layer) {
  ExecutionSession &session = layer.getExecutionSession();
  Error error = Error::success();
  layer.addPlugin(std::make_unique<ELFDebugObjectPlugin>(
      session, /*RequireDebugSections=*/false, /*AutoRegisterCode=*/true,
      error));
  cantFail(std::move(error));
  // Without it, LLVM would leave a file in the home folder for each process.
  const char *folder = std::getenv("JITDUMPDIR");
  if (!folder)
    return;
  // LLVM does not survive a file that it cannot make.
  if (sys::fs::is_directory(folder) && sys::fs::can_write(folder))
    layer.addPlugin(
        std::make_unique<PerfPlugin>(session.getExecutorProcessControl()));
  else
    errs() << "warning: nothing is written for perf, since JITDUMPDIR is no "
              "folder that can be written: "
           << folder << '\n';
}
