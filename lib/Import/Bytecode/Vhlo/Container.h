//===- Container.h - The tables of a file of MLIR bytecode ----------------===//

#ifndef TENSOROPT_IMPORT_BYTECODE_VHLO_CONTAINER_H
#define TENSOROPT_IMPORT_BYTECODE_VHLO_CONTAINER_H

#include "Import/Bytecode/Vhlo/Cursor.h"

#include "mlir/Bytecode/Encoding.h"

#include <vector>

namespace mlir::topt::vhlo {

inline constexpr StringLiteral magicNumber = "ML\xEFR";
inline constexpr StringLiteral producerPrefix = "StableHLO_v";

/// Splits a file into its tables, which point into it.
class Container {
public:
  struct OpName {
    StringRef dialect, name;
  };
  /// An attribute or a type.
  struct Entry {
    StringRef dialect, bytes;
    /// Whether its dialect has no encoding for it.
    bool isText = false;
  };

  explicit Container(StringRef file);
  Container(const Container &) = delete;

  Cursor open(StringRef bytes) { return {bytes, problem}; }
  /// Gives the number of the section at `in`, and its contents.
  std::pair<uint8_t, StringRef> readSection(Cursor &in) const;
  bool has(bytecode::BytecodeVersion feature) const {
    return version >= feature;
  }
  /// Reports something of VHLO's that is in none of our tables.
  void refuseUnknown(const Twine &what);

  const StringRef file;
  /// The first, or empty.
  std::string problem;
  std::vector<StringRef> strings, properties, resources;
  std::vector<OpName> opNames;
  std::vector<Entry> attributes, types;
  StringRef ops;

private:
  void skipPadding(Cursor &in, uint64_t alignment) const;
  void readStrings(Cursor in);
  void readDialects(Cursor in);
  void readEntries(Cursor sizes, Cursor data);
  void readResources(Cursor sizes, Cursor data);

  uint64_t version = 0;
  StringRef producer;
  std::vector<StringRef> dialects;
};

} // namespace mlir::topt::vhlo

#endif // TENSOROPT_IMPORT_BYTECODE_VHLO_CONTAINER_H
