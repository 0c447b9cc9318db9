//===- Lifetimes.h - When each buffer of a function holds a value ---------===//
//
// Every tensor first gets a buffer of its own. Wherever two must end up in the
// same memory, as at the edges of a loop, a copy joins them. That program is
// right as it stands; BufferAssignment then removes the copies that it can.
//
//===----------------------------------------------------------------------===//

#ifndef TENSOROPT_KERNELS_BUFFERS_LIFETIMES_H
#define TENSOROPT_KERNELS_BUFFERS_LIFETIMES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <map>

namespace mlir::topt {

/// Disjoint half-open spans of steps, counted in the order of the text.
class Lifetime {
public:
  void add(int64_t begin, int64_t end);
  void absorb(Lifetime other);
  bool overlaps(const Lifetime &other) const;

  int64_t getBegin() const { return spans.begin()->first; }
  int64_t getEnd() const { return spans.rbegin()->second; }

private:
  std::map<int64_t, int64_t> spans;
};

using BufferId = unsigned;

struct Buffer {
  /// Of a tensor that it holds.
  Type type;
  /// The argument or constant that it is, which is never written.
  Value readOnly;
  /// The donated argument that it starts as.
  std::optional<unsigned> donor;
  /// The result of the function that it is.
  std::optional<unsigned> result;
  Lifetime lifetime;
};

struct BufferCopy {
  BufferId from, to;
  Operation *before;
  unsigned loopDepth;
  /// Whether `from` is a carry, or comes from one by updates and branches.
  bool isCarried;
};

struct Lifetimes {
  /// `symbols` holds the kernels that `function` launches.
  static Lifetimes compute(func::FuncOp function, const SymbolTable &symbols,
                           bool kernelsMayOverwrite,
                           const llvm::BitVector &donated);

  std::vector<Buffer> buffers;
  DenseMap<Value, BufferId> bufferOf;
  /// In the order in which they run.
  std::vector<BufferCopy> copies;
  /// An input and a result of a kernel that may be one buffer.
  std::vector<std::pair<BufferId, BufferId>> overwrites;
};

} // namespace mlir::topt

#endif // TENSOROPT_KERNELS_BUFFERS_LIFETIMES_H
