//===- Headroom.cpp - Stopping before memory runs out ---------------------===//

#include "Compiler/Headroom.h"

#include "Import/Bytecode/Bytecode.h"
#include "Import/Bytecode/Vhlo/Artifact.h"
#include "Support/Failure.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Pass/PassInstrumentation.h"

#include <sys/mman.h>
#include <sys/resource.h>

using namespace mlir;
using namespace mlir::topt;
using tensor_opt::Failure;

// The most that long programs were seen to take, with a margin.
static constexpr size_t kMiB = 1 << 20;
static constexpr size_t kBytesOfAnyStep = 32 * kMiB;
static constexpr size_t kParserBytesPerValue = 256;
static constexpr size_t kParserBytesPerListItem = 96;
static constexpr size_t kPassBytesPerOp = 1536;
static constexpr size_t kMachineCodeBytesPerOp = 1024;
/// A stack, and the arena that malloc maps.
static constexpr size_t kBytesPerThread = 80 * kMiB;

static bool hasLimit(int resource) {
  rlimit limit;
  return getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

static size_t countOps(Operation *root) {
  size_t count = 0;
  root->walk([&](Operation *) { ++count; });
  return count;
}

Headroom::Headroom() : isCapped(hasLimit(RLIMIT_AS) || hasLimit(RLIMIT_DATA)) {}

bool Headroom::hasRoom(size_t bytes) {
  bytes += kBytesOfAnyStep + sourceBytes;
  void *trial = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  bool fits = trial != MAP_FAILED;
  if (fits)
    munmap(trial, bytes);
  refusedBytes = fits ? 0 : bytes;
  return fits;
}

llvm::Error Headroom::takeError() {
  if (refusedBytes == 0)
    return llvm::Error::success();
  return tensor_opt::fail(
      Failure::Kind::OutOfMemory,
      "not enough memory: the next step of the compiler may take {0} MiB, "
      "which the limit of this process does not leave",
      std::exchange(refusedBytes, 0) / kMiB);
}

llvm::Error Headroom::checkForParsing(llvm::MemoryBufferRef source) {
  if (!isCapped)
    return llvm::Error::success();
  StringRef text = source.getBuffer();
  sourceBytes = text.size();
  // An artifact's constants are copied once.
  hasRoom(isPortableArtifact(source) ? text.size()
          : isBytecode(source)
              ? kBytecodeStackBytes + kBytesPerThread
              : text.size() + text.count('%') * kParserBytesPerValue +
                    text.count(',') * kParserBytesPerListItem);
  return takeError();
}

llvm::Expected<int> Headroom::fitCodeGeneration(Operation *module,
                                                int threads) {
  if (!isCapped)
    return threads;
  size_t bytes = countOps(module) * (kPassBytesPerOp + kMachineCodeBytesPerOp);
  for (; threads > 0; threads /= 2)
    if (hasRoom(bytes + (threads - 1) * (bytes + kBytesPerThread)))
      return threads;
  return takeError();
}

class Headroom::Watcher : public PassInstrumentation {
public:
  explicit Watcher(Headroom &headroom) : headroom(headroom) {}

  void runBeforePass(Pass *pass, Operation *op) override {
    // Passes on the other functions still start after one has failed.
    if (headroom.refusedBytes != 0 ||
        !headroom.hasRoom(countOps(op) * kPassBytesPerOp))
      signalPassFailure(pass);
  }

private:
  Headroom &headroom;
};

void Headroom::watch(PassManager &pm) {
  if (isCapped)
    pm.addInstrumentation(std::make_unique<Watcher>(*this));
}
