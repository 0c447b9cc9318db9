//===- ScheduleTable.h - Schedules that outlive a compilation -------------===//

#ifndef TENSOROPT_COMPILER_SCHEDULETABLE_H
#define TENSOROPT_COMPILER_SCHEDULETABLE_H

#include "Compiler/Options.h"

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

namespace mlir {
class Attribute;
} // namespace mlir

namespace mlir::topt {

namespace kernel {
class KernelOp;
} // namespace kernel

/// The contents of a file of schedules, as docs/schedules.md describes it. They
/// are text, so any context can use them.
class ScheduleTable {
public:
  struct Entry {
    std::string schedule;
    /// For the reader of the file.
    std::string comment;
    /// Where it was read from.
    unsigned line = 0;
  };

  static llvm::Expected<ScheduleTable> read(StringRef path);

  /// Follows from all that the schedule of `kernel` can depend on, and not from
  /// its name, its locations or the schedule that it has.
  static std::string getKey(StringRef model, kernel::KernelOp kernel);

  const Entry *find(const std::string &key) const;
  void set(const std::string &key, kernel::KernelOp kernel, Attribute schedule);
  void erase(const std::string &key) { entries.erase(key); }

  const std::string &getPath() const { return path; }
  /// The same for tables that give the same code.
  std::string getDigest() const;
  void print(raw_ostream &os) const;

private:
  std::string path;
  std::map<std::string, Entry> entries;
};

/// Reads the file that `options` name into their `scheduleTable`, unless they
/// have one.
llvm::Error loadSchedules(tensor_opt::CompileOptions &options);

} // namespace mlir::topt

#endif // TENSOROPT_COMPILER_SCHEDULETABLE_H
