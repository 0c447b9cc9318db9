//===- Axis.h - The loops of a tile, and which of them fills the lanes ----===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_AXIS_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_AXIS_H

#include "Kernels/Analysis/StageInfo.h"
#include "Target/CPU/Model.h"

namespace mlir::topt::cpu {

/// `size` iterations from `begin`. Only a tile at an edge is below `maxSize`.
struct Span {
  Span(IndexExpr begin, IndexExpr size, const Size &maxSize)
      : begin(std::move(begin)), size(std::move(size)), maxSize(maxSize),
        usualSize(maxSize.getUsual()) {}
  static Span whole(const Size &extent) { return {0, extent, extent}; }

  /// The most that `maxSize` can be in any call, if that is below `limit`.
  int64_t getBound(int64_t limit) const {
    return std::min(maxSize.getRange().high, limit);
  }
  /// Whether its size is sure to be.
  bool isMultipleOf(int64_t count) const;

  IndexExpr begin, size;
  Size maxSize;
  /// What a schedule is chosen by: `maxSize`, or its estimate.
  int64_t usualSize;
};

/// A range for each loop of a stage.
using Box = SmallVector<Span, 4>;

/// `tile` for the first loops of `stage`, and the whole of the others.
Box completeBox(const StageInfo &stage, ArrayRef<Span> tile = {});
Point getOrigin(const Box &box);

/// Neighbouring loops of a box that run as one.
struct Axis {
  unsigned firstLoop;
  /// The sizes of its loops. All but the first are whole.
  SmallVector<Size, 2> shape;
  /// Where its first loop starts.
  IndexExpr origin;
  /// Of the row-major positions in `shape`.
  Span range = Span::whole(1);

  unsigned getLastLoop() const { return firstLoop + shape.size() - 1; }
  /// As in `Access::strides`. None if it moves `access` irregularly.
  std::optional<int64_t> getStride(const Access &access) const;
  /// The same axis, over a part of its range.
  Axis slice(const Span &part) const;
};

using Axes = SmallVector<Axis, 4>;

/// The one of `axes` that `loop` is part of.
std::optional<size_t> findAxis(ArrayRef<Axis> axes, unsigned loop);

/// The fewest axes that cover those of `loops` that iterate in `box`, such that
/// `accesses` keep constant strides and no index in `exposed` needs a division.
Axes formAxes(const StageInfo &stage, const Box &box, LoopSet loops,
              ArrayRef<Access> accesses, LoopSet exposed);

/// What a loop nest does at each point, as far as its order depends on it.
struct NestBody {
  /// An access without an op is a store.
  SmallVector<Access> accesses;
  double arithmeticCost = 0;
  unsigned widestBits = 32;
  /// Whether each step waits for the last, as in a sum.
  bool isLatencyBound = false;
  bool hasPolynomials = false;
  /// Whether it is a few ops, which loops of its own repeat.
  bool isShortLoop = false;

  static NestBody of(const StageInfo &stage);
};

struct LanePlan {
  size_t axis;
  int64_t width;
  /// Another axis, along which an access that is scattered across the lanes is
  /// contiguous. With it innermost, square tiles are transposed in registers.
  std::optional<size_t> transposed;
};

/// The cheapest of `axes` to put in vector lanes. Those from `firstReduced` on
/// need their lanes combined afterwards.
LanePlan planLanes(ArrayRef<Axis> axes, const NestBody &body,
                   const CpuModel &target, size_t firstReduced = SIZE_MAX);

/// The reads of `stage` that run along `columns`, and change only from one
/// group of terms to the next, as the scales of weights do. The groups are its
/// last loop but one.
SmallVector<const Access *> findScales(const StageInfo &stage,
                                       const Axis &columns);

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_AXIS_H
