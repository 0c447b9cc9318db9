//===- Specializations.h - Code for single sets of sizes ------------------===//

#ifndef TENSOROPT_EXECUTION_SPECIALIZATIONS_H
#define TENSOROPT_EXECUTION_SPECIALIZATIONS_H

#include "Execution/MachineCode.h"

#include <atomic>
#include <forward_list>
#include <list>
#include <mutex>

namespace tensor_opt {

/// Any number of threads may search it, while one adds to it.
class Specializations {
public:
  using Code = std::shared_ptr<const MachineCode>;

  /// How many that nobody asked for stay. The least recently used goes.
  static constexpr size_t kMaxRecent = 128;

  /// Code that a caller asked for stays for good. Each call searches these
  /// first, so that takes no lock. Null if there is none.
  Code findRequested(llvm::ArrayRef<int64_t> given) const;
  void addRequested(llvm::ArrayRef<int64_t> given, Code code);

  /// Code that a call had to compile.
  Code findRecent(llvm::ArrayRef<int64_t> given);
  void addRecent(llvm::ArrayRef<int64_t> given, Code code);

private:
  struct Entry {
    GivenSizes given;
    Code code;
  };
  using Requested = std::forward_list<Entry>;

  /// It grows only at its front, which leaves the nodes behind untouched.
  Requested requested;
  std::atomic<Requested::const_iterator> firstRequested{requested.cend()};

  /// Guards `recent`, which has the most recently used first.
  std::mutex mutex;
  std::list<Entry> recent;
};

} // namespace tensor_opt

#endif // TENSOROPT_EXECUTION_SPECIALIZATIONS_H
