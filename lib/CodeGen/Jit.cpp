//===- Jit.cpp - Machine code in this process -----------------------------===//
//
// Only ORC's linker is used. LLJIT would add a compiler, which CodeGen.cpp
// already is, and support for initialisers and unwinding, which nothing needs.
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Jit.h"

#include "CodeGen/Announce.h"
#include "Runtime/Symbols.h"
#include "Support/Failure.h"

#include "llvm/ExecutionEngine/Orc/AbsoluteSymbols.h"
#include "llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h"
#include "llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h"

#include <mutex>

#include <pthread.h>

using namespace mlir::topt;
using namespace llvm::orc;

namespace {

struct Linker {
  static Linker &get() {
    // Never destroyed, as code may be freed while the process exits.
    static Linker *linker = [] {
      pthread_atfork([] { get().mutex.lock(); }, [] { get().mutex.unlock(); },
                     [] { get().mutex.unlock(); });
      return new Linker;
    }();
    return *linker;
  }

  Linker() {
    session.setErrorReporter([this](llvm::Error error) {
      errors += llvm::toString(std::move(error)) + "\n";
    });
  }

  JITDylib &createLibrary() {
    std::lock_guard lock(mutex);
    return session.createBareJITDylib(std::to_string(libraryCount++));
  }

  ObjectLinkingLayer &getAnnouncingLayer() {
    if (!announcing)
      announceLinkedCode(announcing.emplace(session));
    return *announcing;
  }

  /// Linking is brief. One link at a time keeps `errors` its own, and leaves
  /// the session whole in the child of a fork.
  std::mutex mutex;
  ExecutionSession session{
      llvm::cantFail(SelfExecutorProcessControl::Create())};
  ObjectLinkingLayer layer{session};
  std::optional<ObjectLinkingLayer> announcing;
  std::string errors;
  uint64_t libraryCount = 0;
};

/// Defines the symbols that object files leave open: constants, and functions
/// of the runtime.
class SymbolBinder : public DefinitionGenerator {
public:
  explicit SymbolBinder(const BoundConstants &constants)
      : constants(constants) {}

  llvm::Error tryToGenerate(LookupState &, LookupKind, JITDylib &library,
                            JITDylibLookupFlags,
                            const SymbolLookupSet &wanted) override {
    SymbolMap found;
    for (const auto &[name, flags] : wanted) {
      void *address = constants.lookup(*name).get();
      if (!address)
        address = tensor_opt::runtime::findSymbol((*name).str());
      if (address)
        found[name] = {ExecutorAddr::fromPtr(address),
                       llvm::JITSymbolFlags::Exported};
    }
    return library.define(absoluteSymbols(std::move(found)));
  }

private:
  const BoundConstants &constants;
};

} // namespace

LoadedCode::LoadedCode(BoundConstants constants)
    : constants(std::move(constants)), library(Linker::get().createLibrary()) {}

LoadedCode::~LoadedCode() {
  if (isAnnounced)
    return;
  Linker &linker = Linker::get();
  std::lock_guard lock(linker.mutex);
  llvm::consumeError(linker.session.removeJITDylib(library));
  linker.session.getSymbolStringPool()->clearDeadEntries();
}

llvm::Expected<std::unique_ptr<LoadedCode>>
LoadedCode::load(std::vector<std::unique_ptr<llvm::MemoryBuffer>> objects,
                 BoundConstants constants, StringRef entrySymbol,
                 StringRef sizesSymbol, StringRef preparationSymbol,
                 bool isAnnounced) {
  std::unique_ptr<LoadedCode> code(new LoadedCode(std::move(constants)));
  Linker &linker = Linker::get();
  std::lock_guard lock(linker.mutex);
  code->isAnnounced = isAnnounced;
  ObjectLinkingLayer &layer =
      isAnnounced ? linker.getAnnouncingLayer() : linker.layer;
  code->library.addGenerator(std::make_unique<SymbolBinder>(code->constants));
  for (std::unique_ptr<llvm::MemoryBuffer> &object : objects)
    if (llvm::Error error = layer.add(code->library, std::move(object)))
      return error;

  auto find = [&]<typename Pointer>(StringRef name,
                                    Pointer &address) -> llvm::Error {
    llvm::Expected<ExecutorSymbolDef> symbol =
        linker.session.lookup({&code->library}, name);
    if (!symbol)
      return tensor_opt::fail("internal error: {0}{1}",
                              std::exchange(linker.errors, ""),
                              llvm::toString(symbol.takeError()));
    address = symbol->getAddress().toPtr<Pointer>();
    return llvm::Error::success();
  };
  if (llvm::Error error = find(entrySymbol, code->entry))
    return error;
  if (!sizesSymbol.empty())
    if (llvm::Error error = find(sizesSymbol, code->sizes))
      return error;
  if (!preparationSymbol.empty())
    if (llvm::Error error = find(preparationSymbol, code->preparation))
      return error;
  return code;
}
