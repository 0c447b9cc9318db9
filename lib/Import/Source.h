//===- Source.h - Programs as people really have them -----------*- C++ -*-===//

#ifndef TENSOROPT_IMPORT_SOURCE_H
#define TENSOROPT_IMPORT_SOURCE_H

#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/raw_ostream.h"

#include <memory>

namespace mlir::topt {

/// How deep the brackets of a program's text may nest. MLIR's parser recurses.
constexpr unsigned maxBracketDepth = 1000;

/// Far above real programs, and within what 2 GiB of memory can hold.
constexpr int64_t maxOpCount = 2'000'000;

/// Of bytecode in memory, and so the most that a blob in it can ask for.
constexpr size_t bytecodeAlignment = 64;

/// Makes `source` fit for MLIR's parser, keeping its name and line numbers:
/// - UTF-16 becomes UTF-8, and a byte-order mark is dropped;
/// - a no-break space becomes spaces;
/// - `i1` constants in hex with a byte an element are packed;
/// - an op with a `loc(...)` gets its place in the text as well, as the callee
///   of a call site, so that a diagnostic shows both.
/// MLIR bytecode and portable artifacts pass through. What cannot be read (HLO
/// text, elided constants, bytecode with a wrong checksum) gives an error of
/// the form "name:line:column: error: what to do".
llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
prepareSource(std::unique_ptr<llvm::MemoryBuffer> source);

/// Copies MLIR's `bytecode`, with a checksum added to the name of its producer.
/// MLIR's reader trusts its input, and damage can make it crash or hang.
void writeWithChecksum(llvm::StringRef bytecode, llvm::raw_ostream &os);

/// Whether that wrote `bytecode`, so that damage to it can be noticed.
bool hasChecksum(llvm::StringRef bytecode);

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_SOURCE_H
