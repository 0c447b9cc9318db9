//===- MachineCode.h - A function that is loaded in this process ----------===//

#ifndef TENSOROPT_EXECUTION_MACHINECODE_H
#define TENSOROPT_EXECUTION_MACHINECODE_H

#include "Execution/Place.h"
#include "Execution/Signature.h"
#include "TensorOpt/Runtime/ABI.h"

#include <chrono>

namespace mlir::topt {
struct NativeFunction;
} // namespace mlir::topt

namespace tensor_opt {

namespace runtime {
class Context;
class Profile;
} // namespace runtime

/// Watching for Ctrl-C costs system calls, and only calls this long need it.
inline constexpr std::chrono::milliseconds kInterruptibleCall(10);

/// For one set of sizes or, if it is general, for nearly all. `SizedCode` runs
/// it, on any number of threads at once.
class MachineCode {
public:
  MachineCode(Signature signature, mlir::topt::NativeFunction function,
              Place place, int threads, bool profiles);
  ~MachineCode();

  /// Code that was compiled with `boundArguments` runs only as a copy that one
  /// of these has made. This computes what follows from `values`, one for each.
  /// A call must still pass the same ones.
  llvm::Expected<std::shared_ptr<MachineCode>>
  prepare(llvm::ArrayRef<void *> values) const;
  /// The same, but the copy holds the arrays, and takes only the others.
  llvm::Expected<std::shared_ptr<MachineCode>>
  bind(const BoundArrays &arrays) const;

  /// It has `?`s if the code is general.
  const Signature &getSignature() const { return signature; }
  const Place &getPlace() const { return place; }
  const mlir::topt::NativeFunction &getNative() const { return *native; }
  int getThreads() const { return threads; }
  bool isGeneral() const { return computeSizes != nullptr; }

  /// Whether the data decides how many times a loop runs, so that one call's
  /// time says nothing of the next's.
  bool hasUnboundedLoop() const;

  /// The donated argument, of as many bytes, that `result` is computed in. A
  /// caller may give both one buffer; otherwise the argument is copied first.
  std::optional<size_t> getDonor(size_t result) const {
    return donors.empty() ? std::nullopt : donors[result];
  }
  bool hasDonors() const { return !donors.empty(); }

  /// Prints the kernels and the memory plan, if it was compiled with `explain`;
  /// with `profile`, also the times of the calls so far.
  void printReport(llvm::raw_ostream &os,
                   std::optional<size_t> workspaceBytes = {}) const;

  /// The times of the steps in the calls so far. Empty without `profile`.
  runtime::Profile getProfile() const;

private:
  friend class SizedCode;
  struct Times;

  MachineCode(const MachineCode &) = default;

  /// Adds to a caller's arguments and results what the entry takes besides.
  void insertBound(llvm::SmallVectorImpl<void *> &buffers) const;
  /// Calls the entry, with `buffers` as it takes them.
  llvm::Error call(runtime::Context &context, void *const *buffers,
                   size_t workspaceBytes, const volatile int32_t *stop) const;

  Signature signature;
  std::shared_ptr<const mlir::topt::NativeFunction> native;
  Place place;
  int threads;
  ToptEntry entry;
  ToptSizes computeSizes;
  /// Empty if no result has one.
  std::vector<std::optional<size_t>> donors;
  /// Null unless it profiles.
  std::shared_ptr<Times> times;
  BoundArrays bound;
  std::vector<std::shared_ptr<void>> prepared;
};

} // namespace tensor_opt

#endif // TENSOROPT_EXECUTION_MACHINECODE_H
