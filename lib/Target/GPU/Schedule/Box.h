//===- Box.h - The points of a stage that blocks compute ------------------===//

#ifndef TENSOROPT_TARGET_GPU_SCHEDULE_BOX_H
#define TENSOROPT_TARGET_GPU_SCHEDULE_BOX_H

#include "Kernels/Analysis/StageInfo.h"
#include "Support/Types.h"
#include "Target/GPU/Threads.h"

namespace mlir::topt::simt {

/// `size` iterations from `begin`. Those from `extent` on do not exist.
struct Span {
  unsigned loop;
  IndexExpr begin;
  Size size, extent;

  bool isRagged() const {
    return size != 0 && size != extent && !extent.divideExactly(size);
  }
};

/// Some loops of a stage, whose points are numbered in row-major order.
struct Box {
  /// The first loops of `stage` as `tile` has them, and the whole of the rest.
  static Box of(const StageInfo &stage, const Box &tile = {});

  Box select(LoopSet loops) const;
  Box getResults(const StageInfo &stage) const {
    return select(stage.getParallelLoops());
  }
  Box getTerms(const StageInfo &stage) const {
    return select(~stage.getParallelLoops());
  }

  Point getOrigin() const {
    return llvm::map_to_vector<4>(spans, std::mem_fn(&Span::begin));
  }
  Extents getSizes() const;
  Size countPoints() const { return multiplyAll(getSizes()); }
  /// What a schedule is chosen by: that count, or its estimate.
  int64_t size() const { return countPoints().getUsual(); }
  bool isRagged() const {
    return llvm::any_of(spans, std::mem_fn(&Span::isRagged));
  }
  /// So many points in a row, from a multiple of it, all exist or all do not.
  int64_t getGrain() const;
  /// In memory with these strides, the box starts at a multiple of this.
  int64_t getAlignment(ArrayRef<int64_t> strides) const;
  /// How many points in a row, up to `most`, a thread should take, so that
  /// each of `accesses` becomes a single aligned one.
  int64_t getWidth(ArrayRef<Access> accesses, int64_t most) const;

  SmallVector<Span, 4> spans;
};

inline int64_t divideUp(int64_t dividend, int64_t divisor) {
  return llvm::divideCeilSigned(dividend, divisor);
}

} // namespace mlir::topt::simt

#endif // TENSOROPT_TARGET_GPU_SCHEDULE_BOX_H
