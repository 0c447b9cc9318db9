//===- SizedCode.h - Machine code, with the sizes to run it at ------------===//

#ifndef TENSOROPT_EXECUTION_SIZEDCODE_H
#define TENSOROPT_EXECUTION_SIZEDCODE_H

#include "Execution/MachineCode.h"

namespace tensor_opt {

/// Cheap enough to make for each call. It keeps the code alive, and any number
/// of threads may run it at once.
class SizedCode {
public:
  /// For code that is not general.
  explicit SizedCode(std::shared_ptr<const MachineCode> specialized);

  /// None if the `general` code does not serve these sizes. `*refusal` then
  /// says why.
  static std::optional<SizedCode>
  fit(const std::shared_ptr<const MachineCode> &general,
      llvm::ArrayRef<int64_t> given, const char **refusal = nullptr);

  const MachineCode &getCode() const { return *code; }
  const Place &getPlace() const { return code->getPlace(); }
  /// Empty unless the code is general.
  llvm::ArrayRef<int64_t> getGivenSizes() const { return given; }
  std::vector<Shape> getArguments() const {
    return code->getSignature().getArgumentsAt(given);
  }
  llvm::ArrayRef<Shape> getResults() const {
    return code->isGeneral() ? results : code->getSignature().results;
  }
  size_t getWorkspaceBytes() const { return workspaceBytes; }

  void printReport(llvm::raw_ostream &os) const {
    code->printReport(os, workspaceBytes);
  }

  /// `buffers` holds the arguments, then room for the results, as ABI.h says.
  /// Once `*stop` is set, loops end early and the call fails.
  llvm::Error run(void *const *buffers,
                  const volatile int32_t *stop = nullptr) const;

  /// Arrays in its place for the `buffers` of `run`, with the arguments copied.
  llvm::Expected<std::vector<PlacedArray>> upload(void *const *buffers) const;

  /// As `run`, for buffers in its place. On a device they are aligned to 16
  /// bytes, and it may return once the work is queued.
  llvm::Error runPlaced(void *const *buffers,
                        const volatile int32_t *stop = nullptr) const;

private:
  using Buffers = llvm::SmallVector<void *, 32>;

  SizedCode() = default;

  /// The arguments and the results, for a caller that adds to them.
  Buffers copyBuffers(void *const *buffers) const;
  llvm::Error copyDonors(void *const *buffers) const;
  /// `buffers` lacks only the table of sizes.
  llvm::Error call(runtime::Context &context, Buffers &buffers,
                   const volatile int32_t *stop) const;
  llvm::Error runStaged(void *const *buffers,
                        const volatile int32_t *stop) const;

  std::shared_ptr<const MachineCode> code;
  size_t workspaceBytes = 0;
  // These are for general code. `table` is what its `ToptSizes` gave.
  GivenSizes given;
  llvm::SmallVector<int64_t, 32> table;
  std::vector<Shape> results;
};

} // namespace tensor_opt

#endif // TENSOROPT_EXECUTION_SIZEDCODE_H
