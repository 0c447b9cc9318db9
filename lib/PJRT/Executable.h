//===- Executable.h - A program that a client has compiled ----------------===//

#ifndef TENSOROPT_PJRT_EXECUTABLE_H
#define TENSOROPT_PJRT_EXECUTABLE_H

#include "Execution/Executable.h"
#include "PJRT/Recurrence.h"
#include "PJRT/Shapes.h"

#include "llvm/Support/MemoryBuffer.h"

#include <atomic>

namespace tensor_opt::pjrt {

/// The arguments of a program, or its results, in the lists that PJRT asks for.
struct Values {
  Values(llvm::ArrayRef<Shape> shapes, llvm::ArrayRef<Annotation> annotations,
         PJRT_Device &device);
  Values(const Values &) = delete;
  Values &operator=(const Values &) = delete;

  std::vector<int> types;
  Dims sizes;
  std::vector<size_t> ranks;
  std::vector<PJRT_Layout> layouts;
  std::vector<PJRT_Layout *> layoutList;
  std::vector<PJRT_Memory *> memories;
  std::vector<const char *> memoryKinds;
  std::vector<size_t> memoryKindSizes;
  int64_t bytes = 0;
};

struct Program {
  Program(PJRT_Device &device, std::unique_ptr<llvm::MemoryBuffer> source,
          llvm::StringRef options, std::unique_ptr<Executable> compiled,
          Recurrence::Duration compileTime);

  PJRT_Device &device;
  /// As the client gave them.
  std::unique_ptr<llvm::MemoryBuffer> source;
  std::string options;
  std::unique_ptr<Executable> executable;
  const SizedCode &code;
  Values arguments, results;
  std::string fingerprint;
  Recurrence recurrence;
  /// Whether the next call may be long enough for somebody to want it stopped.
  std::atomic<bool> mayBeLong = true;
};

} // namespace tensor_opt::pjrt

struct PJRT_Executable {
  std::shared_ptr<tensor_opt::pjrt::Program> program;
  std::atomic<bool> isDeleted = false;
};

#endif // TENSOROPT_PJRT_EXECUTABLE_H
