//===- TileEmitter.cpp - Loops over tiles, and stages on buffers ----------===//

#include "Target/CPU/Schedule/TileEmitter.h"

#include "Kernels/Buffers/Storage.h"
#include "Math/Integer.h"
#include "Target/CPU/Schedule/Dots.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

using namespace mlir;
using namespace mlir::topt;
using namespace mlir::topt::cpu;

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

std::pair<Value, Scalar> TileEmitter::locateElement(Value tensor,
                                                    const IndexExpr &position) {
  Placement placement = locate(tensor);
  return {placement.buffer, materialize(position + placement.offset)};
}

std::pair<Value, Scalar> TileEmitter::locateElement(kernel::ReadOp read,
                                                    const IndexExpr &position) {
  auto [buffer, index] = locateElement(read.getSource(), position);
  if (!read.getNibble())
    return {buffer, index};
  Value &view = nibbleViews[buffer];
  if (!view) {
    Emitter e(getLoc(), &buffer.getParentBlock()->front());
    view = memref::ViewOp::create(
        e, MemRefType::get(2 * getByteSize(buffer.getType()), getI4Type()),
        buffer, e.index(0), ValueRange());
  }
  return {view, index};
}

std::pair<Value, Scalar> TileEmitter::locateResult(const StageInfo &stage,
                                                   unsigned result) {
  ArrayRef<Size> shape = stage.getParallelExtents();
  return locateElement(
      stage.getOp()->getResult(result),
      linearize(ArrayRef(point).take_front(shape.size()), shape));
}

std::pair<Value, Scalar> TileEmitter::locateRead(const StageInfo &stage,
                                                 kernel::ReadOp read,
                                                 const IndexExpr &distance) {
  Scalar position = evaluateOnly(read.getPosition(), stage.getBody(), point)[0];
  return locateElement(read, algebra.of(position) + distance);
}

Scalars TileEmitter::loadResults(const StageInfo &stage) {
  Scalars elements;
  for (OpResult result : stage.getOp()->getResults()) {
    auto [buffer, position] = locateResult(stage, result.getResultNumber());
    elements.push_back(
        loadElement(buffer, position, getElementTypeOrSelf(result)));
  }
  return elements;
}

void TileEmitter::storeResults(const StageInfo &stage,
                               ArrayRef<Scalar> elements) {
  for (auto [result, element] : llvm::enumerate(elements)) {
    auto [buffer, position] = locateResult(stage, result);
    storeElement(buffer, position, element);
  }
}

void TileEmitter::emitInstance(const StageInfo &stage) {
  Scalars outputs;
  if (isa<kernel::ProcedureOp>(stage.getOp()))
    for (Value result : stage.getOp()->getResults())
      outputs.push_back(wrap(getPlacement(result).buffer));
  storeResults(stage, evaluate(stage.getBody(), point, outputs));
}

Scalar TileEmitter::loadVector(Value buffer, Scalar position, VectorType type,
                               Value mask) {
  if (!mask)
    return wrap(vector::LoadOp::create(*this, type, buffer, Value(position)));
  return wrap(vector::MaskedLoadOp::create(*this, type, buffer, Value(position),
                                           mask, constant(type, 0)));
}

Scalar TileEmitter::readVector(const StageInfo &stage, kernel::ReadOp read,
                               VectorType type, Value mask) {
  widened = {read, type, mask};
  Scalar vector = evaluateOnly(read.getResult(), stage.getBody(), point)[0];
  widened = {};
  return vector;
}

void TileEmitter::prefetch(const StageInfo &stage, kernel::ReadOp read,
                           const IndexExpr &distance, bool isNeededSoon) {
  auto [buffer, ahead] = locateRead(stage, read, distance);
  memref::PrefetchOp::create(*this, buffer, Value(ahead), /*isWrite=*/false,
                             /*localityHint=*/isNeededSoon ? 3 : 2,
                             /*isDataCache=*/true);
}

bool TileEmitter::emitAccess(Operation *op, Frame &frame) {
  Value result;
  if (auto read = dyn_cast<kernel::ReadOp>(op)) {
    auto [buffer, position] =
        locateElement(read, getIndex(read.getPosition(), frame));
    Type stored = read.getNibble() ? getI4Type() : read.getType();
    result = op == widened.read
                 ? loadVector(buffer, position, widened.type.clone(stored),
                              widened.mask)
                 : loadElement(buffer, position, stored);
    if (read.getNibble())
      result = scalar::resize(wrap(result), 8, scalar::Signedness::Signed);
  } else if (auto load = dyn_cast<memref::LoadOp>(op)) {
    result = loadElement(get(load.getMemRef(), frame),
                         materialize(getPosition(load, frame)), load.getType());
  } else if (auto dot = dyn_cast<kernel::DotOp>(op)) {
    Scalar lhs = get(dot.getLhs(), frame);
    result = expandDot(dot, lhs, get(dot.getRhs(), frame));
  } else if (auto alloca = dyn_cast<memref::AllocaOp>(op)) {
    result = emitScratch(*this, getBufferType(alloca.getType()));
  } else if (auto store = dyn_cast<memref::StoreOp>(op)) {
    Scalar position = materialize(getPosition(store, frame));
    storeElement(get(store.getMemRef(), frame), position,
                 get(store.getValue(), frame));
    return true;
  }
  if (result)
    frame.scalars[op->getResult(0)] = result;
  return bool(result);
}

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

std::optional<size_t> TileEmitter::findLaneAxis(const StageInfo &stage,
                                                ArrayRef<Axis> axes,
                                                unsigned loop) {
  std::optional<size_t> found = findAxis(axes, loop);
  if (stage.hasDivergentLoops())
    refuse(stage, "its body has a loop whose length differs between lanes");
  else if (!found)
    refuse(stage, "its laneLoop runs only once in a tile");
  return hasRefused ? std::nullopt : found;
}

void TileEmitter::moveTo(const Axis &axis, const IndexExpr &index) {
  llvm::copy(algebra.delinearize(axis.range.begin + index, axis.shape),
             point.begin() + axis.firstLoop);
  point[axis.firstLoop] += axis.origin;
}

Scalars TileEmitter::foldBlocks(
    const Span &range, int64_t blockSize, const Scalars &initial,
    function_ref<Scalars(const Span &, const Scalars &)> step) {
  if (range.maxSize == 0)
    return initial;
  if (range.maxSize.isAtMost(blockSize))
    return step({0, range.size, range.maxSize}, initial);
  auto block = [&](Scalar index, const Scalars &carried) {
    Size last = (range.maxSize - 1).floorDiv(blockSize) * blockSize;
    IndexExpr begin = algebra.declare(index, {0, last});
    IndexExpr size = range.isMultipleOf(blockSize)
                         ? blockSize
                         : getMinimum(blockSize, range.size - begin);
    return step({begin, size, blockSize}, carried);
  };
  return foldAll(0, materialize(range.size), initial, block, blockSize);
}

void TileEmitter::forBlocks(const Span &range, int64_t blockSize,
                            function_ref<void(const Span &)> body) {
  foldBlocks(range, blockSize, {}, [&](const Span &block, const Scalars &) {
    body(block);
    return Scalars();
  });
}

Scalars TileEmitter::foldAxes(ArrayRef<Axis> axes, const Scalars &initial,
                              Step step, int64_t granule) {
  if (axes.empty())
    return step(initial);
  return foldBlocks(axes[0].range, axes.size() == 1 ? granule : 1, initial,
                    [&](const Span &one, const Scalars &carried) {
                      moveTo(axes[0], one.begin);
                      return foldAxes(axes.drop_front(), carried, step,
                                      granule);
                    });
}

void TileEmitter::forAxes(ArrayRef<Axis> axes, Body body) {
  foldAxes(axes, {}, [&](const Scalars &) {
    body();
    return Scalars();
  });
}

void TileEmitter::forAxesUnrolled(ArrayRef<Axis> axes, Body body) {
  constexpr int64_t kShort = 4;
  std::optional<int64_t> size =
      axes.empty() ? std::nullopt : axes.back().range.size.getConstant();
  if (!size || *size > kShort)
    return forAxes(axes, body);
  forAxes(axes.drop_back(), [&] {
    for (int64_t index : llvm::seq(*size)) {
      moveTo(axes.back(), index);
      body();
    }
  });
}

Scalars TileEmitter::foldLanes(const Axis &axis, int64_t width,
                               const Scalars &initial,
                               ArrayRef<Combiner> combiners,
                               function_ref<Scalars()> body) {
  SmallVector<Attribute> kinds;
  for (const Combiner &combiner : combiners)
    kinds.push_back(
        arith::AtomicRMWKindAttr::get(getContext(), *combiner.kind));
  SmallVector<Value> inits = toValues(initial);
  Scalar begin = index(0), end = materialize(axis.range.size);
  auto lanes =
      kernel::LanesOp::create(*this, ValueRange(inits).getTypes(), begin, end,
                              width, inits, getArrayAttr(kinds));
  InsertionGuard guard(*this);
  createBlock(&lanes.getRegion(), {}, getIndexType(), getLoc());
  moveTo(axis,
         algebra.declare(lanes.getIndex(), Bounds::below(axis.range.maxSize)));
  kernel::YieldOp::create(*this, toValues(body()));
  return wrapAll(lanes.getResults());
}

void TileEmitter::forLanes(const Axis &axis, int64_t width, Body body) {
  foldLanes(axis, width, {}, {}, [&] {
    body();
    return Scalars();
  });
}

void TileEmitter::forNest(ArrayRef<Axis> axes, const LanePlan &plan,
                          Body body) {
  Axes outer, inner;
  for (auto [number, axis] : llvm::enumerate(axes))
    if (number != plan.axis && number != plan.transposed)
      (number < plan.axis ? outer : inner).push_back(axis);
  if (plan.transposed)
    inner.push_back(axes[*plan.transposed]);
  forAxes(outer, [&] {
    forLanes(axes[plan.axis], plan.width,
             [&] { forAxesUnrolled(inner, body); });
  });
}

void TileEmitter::apart(double work, Body body) {
  if (work < 32 * CpuModel::kCallWork)
    return body();
  auto region = scf::ExecuteRegionOp::create(*this, TypeRange());
  InsertionGuard guard(*this);
  createBlock(&region.getRegion());
  setInsertionPoint(scf::YieldOp::create(*this));
  body();
}

void TileEmitter::forTasks(const Size &count,
                           function_ref<void(const IndexExpr &)> body) {
  if (count == 1)
    return body(0);
  forTasks(materialize(count), count, body);
}

void TileEmitter::forTasks(Scalar count, const Size &most,
                           function_ref<void(const IndexExpr &)> body) {
  OpFoldResult limit = getAsOpFoldResult(count);
  auto tasks =
      scf::ForallOp::create(*this, ArrayRef(limit), ValueRange(), std::nullopt);
  InsertionGuard guard(*this);
  setInsertionPointToStart(tasks.getBody());
  body(algebra.declare(tasks.getInductionVar(0), Bounds::below(most)));
}
