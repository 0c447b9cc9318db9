//===- Cursor.h - Reading bytes that may be damaged -----------------------===//

#ifndef TENSOROPT_IMPORT_BYTECODE_VHLO_CURSOR_H
#define TENSOROPT_IMPORT_BYTECODE_VHLO_CURSOR_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/Twine.h"
#include "llvm/Support/MathExtras.h"

#include <string>

namespace mlir::topt::vhlo {

/// A place in a part of a file. The cursors of a file share its first problem.
/// After one, all of them are at their end and give zeros, so a caller need
/// check only before it believes what it has read.
class Cursor {
public:
  Cursor(StringRef bytes, std::string &problem)
      : rest(bytes), problem(&problem) {}

  bool isSound() const { return problem->empty(); }
  bool atEnd() const { return rest.empty() || !isSound(); }
  StringRef getRest() const { return rest; }

  void refuse(const Twine &message) {
    if (isSound())
      *problem = message.str();
  }
  /// Reports `damage` unless `condition` holds. False after any problem.
  bool require(bool condition, const Twine &damage) {
    if (!condition)
      refuse("this portable artifact is damaged or cut short: " + damage);
    return isSound();
  }
  void requireEnd() { require(rest.empty(), "a part has bytes left over"); }

  StringRef bytes(uint64_t size) {
    if (!require(size <= rest.size(), "a part ends too soon"))
      return {};
    StringRef taken = rest.take_front(size);
    rest = rest.drop_front(size);
    return taken;
  }
  uint8_t byte() {
    StringRef one = bytes(1);
    return one.empty() ? 0 : one[0];
  }
  /// The trailing zeros of the first byte count the bytes that follow.
  uint64_t number() {
    uint8_t first = byte();
    if (first & 1)
      return first >> 1;
    unsigned extra = llvm::countr_zero(first);
    uint64_t high = 0;
    for (uint8_t next : llvm::reverse(bytes(extra)))
      high = high << 8 | next;
    return extra == 8 ? high : (high << 8 | first) >> (extra + 1);
  }
  int64_t signedNumber() {
    uint64_t zigzag = number();
    return static_cast<int64_t>(zigzag >> 1 ^ -(zigzag & 1));
  }
  /// A number, and the flag in its lowest bit.
  std::pair<uint64_t, bool> flagged() {
    uint64_t both = number();
    return {both >> 1, both & 1};
  }
  StringRef blob() { return bytes(number()); }

  /// Calls `read`, which must take at least a byte, `count` times.
  template <typename Read>
  void repeat(uint64_t count, Read read) {
    for (; count > 0 && isSound(); --count)
      read();
  }
  /// A count, and so many results of `read`.
  template <typename Read>
  auto list(Read read) {
    SmallVector<decltype(read()), 4> items;
    repeat(number(), [&] { items.push_back(read()); });
    return items;
  }
  SmallVector<int64_t, 4> signedNumbers() {
    return list([&] { return signedNumber(); });
  }
  template <typename Item>
  Item at(const std::vector<Item> &table, uint64_t index) {
    return require(index < table.size(), "an index is past its table")
               ? table[index]
               : Item();
  }

private:
  StringRef rest;
  std::string *problem;
};

} // namespace mlir::topt::vhlo

#endif // TENSOROPT_IMPORT_BYTECODE_VHLO_CURSOR_H
