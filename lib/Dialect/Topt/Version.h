//===- Version.h - The version of the dialect in bytecode -----------------===//

#ifndef TENSOROPT_DIALECT_TOPT_VERSION_H
#define TENSOROPT_DIALECT_TOPT_VERSION_H

#include "mlir/Bytecode/BytecodeImplementation.h"

namespace mlir::topt {

/// Rises whenever the encoding or the meaning of an op changes. Every older
/// version stays readable: docs/compatibility.md says how.
///
///   2: `fma`, `exp2`, `log2`, and `whole_windows` of `scatter`;
///   `shape_assertion`,
///      `sized_slice`, and the dynamic twins of `gather`, `iota`, `pad` and
///      `rng_bit_generator`.
constexpr uint64_t BytecodeVersion = 2;

/// What `upgradeFromVersion` and an op's own `readProperties` are told.
struct StoredVersion : DialectVersion {
  explicit StoredVersion(uint64_t number) : number(number) {}
  uint64_t number;
};

/// That of the file being read, or 0 if it names none.
uint64_t getStoredVersion(DialectBytecodeReader &reader);

} // namespace mlir::topt

#endif // TENSOROPT_DIALECT_TOPT_VERSION_H
