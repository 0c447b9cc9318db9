//===- Specialization.h - Machine code for one set of sizes ---------------===//

#ifndef TENSOROPT_EXECUTION_SPECIALIZATION_H
#define TENSOROPT_EXECUTION_SPECIALIZATION_H

#include "Execution/Place.h"
#include "Execution/Signature.h"
#include "TensorOpt/Runtime/ABI.h"

namespace mlir::topt {
struct NativeFunction;
} // namespace mlir::topt

namespace tensor_opt {

namespace runtime {
class Context;
class Profile;
} // namespace runtime

/// Any number of threads may run it at once.
class Specialization {
public:
  Specialization(Signature signature, mlir::topt::NativeFunction function,
                 Place place, int threads, bool profiles);
  ~Specialization();

  const Signature &getSignature() const { return signature; }
  const Place &getPlace() const { return place; }
  const mlir::topt::NativeFunction &getNative() const { return *native; }
  size_t getWorkspaceBytes() const { return workspaceBytes; }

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
  void printReport(llvm::raw_ostream &os) const;

  /// The times of the steps in the calls so far. Empty without `profile`.
  runtime::Profile getProfile() const;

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
  struct Times;

  llvm::Error copyDonors(void *const *buffers) const;
  llvm::Error call(runtime::Context &context, void *const *buffers,
                   const volatile int32_t *stop) const;
  llvm::Error runStaged(void *const *buffers,
                        const volatile int32_t *stop) const;

  Signature signature;
  std::unique_ptr<mlir::topt::NativeFunction> native;
  Place place;
  int threads;
  ToptEntry entry;
  size_t workspaceBytes;
  /// Empty if no result has one.
  std::vector<std::optional<size_t>> donors;
  /// Null unless it profiles.
  std::unique_ptr<Times> times;
};

} // namespace tensor_opt

#endif // TENSOROPT_EXECUTION_SPECIALIZATION_H
