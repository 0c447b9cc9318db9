//===- BlockEmitter.cpp - The code of one block of threads ----------------===//

#include "Target/GPU/Schedule/BlockEmitter.h"

#include "Kernels/Buffers/Storage.h"

#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/NVGPU/IR/NVGPUDialect.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::topt;
using namespace mlir::topt::simt;

BlockEmitter::BlockEmitter(Operation *before, int64_t threads, bool ownsGrid)
    : StageEmitter(before), threads(threads), entry(*before->getBlock()),
      isGridFree(ownsGrid) {
  thread = algebra.declare(emitThreadId(*this), Interval::below(threads));
}

Launch BlockEmitter::finish() {
  copies.clear();
  accesses.join();
  eraseDeadCode(entry);
  hasNarrowIndices &= poolSizes(entry).empty();
  return {blocks, threads, hasNarrowIndices};
}

//===----------------------------------------------------------------------===//
// Blocks and points
//===----------------------------------------------------------------------===//

void BlockEmitter::barrier() {
  accesses.fence();
  ++barrierCount;
  emitBarrier(*this);
}

void BlockEmitter::repeatable(function_ref<void()> body) {
  unsigned before = barrierCount;
  body();
  if (barrierCount != before)
    barrier();
}

void BlockEmitter::forPieces(const Size &count,
                             function_ref<void(const IndexExpr &)> body,
                             int64_t arenaBytes) {
  if (count == 0)
    return;
  Scalar first = index(0);
  int64_t step = 1;
  if (std::exchange(isGridFree, false)) {
    constexpr int64_t kMostBlocks = 1 << 30, kMostArenaBytes = 1 << 27;
    step = std::min(count.getRange().high,
                    arenaBytes == 0 ? kMostBlocks
                                    : std::max(kMostArenaBytes / arenaBytes,
                                               kFillingBlocks));
    blocks = Size::max(Size::min(count, step), 1);
    first = emitBlockId(*this);
    block = algebra.declare(first, Bounds::below(blocks));
    if (blocks == count)
      return body(block);
  }
  if (count == 1)
    return body(0);
  noteIndex(count + step);
  loop(
      first, materialize(count),
      [&](Scalar piece) {
        repeatable([&] { body(algebra.declare(piece, Bounds::below(count))); });
      },
      step);
}

IndexExpr BlockEmitter::pin(const IndexExpr &index, const Size &limit) {
  if (limit == 1)
    return 0;
  if (index.getTerms().size() <= 1 && algebra.isBelow(index, limit))
    return index;
  return algebra.declare(materialize(index), Bounds::below(limit));
}

Point BlockEmitter::split(const IndexExpr &number, ArrayRef<Size> shape) {
  Point indices = algebra.delinearize(number, shape);
  for (auto [index, limit] : llvm::zip_equal(indices, shape))
    index = pin(index, limit);
  return indices;
}

Scalar BlockEmitter::isBelow(const IndexExpr &index, const Size &limit) {
  if (std::optional<bool> known =
          algebra.decide(arith::CmpIPredicate::slt, index, limit))
    return constant(getI1Type(), *known);
  noteIndex(index);
  Scalar value = materialize(index);
  return limit.isOpen() ? value < materialize(limit) : value < limit.getKnown();
}

void BlockEmitter::moveTo(const Box &box, const IndexExpr &number) {
  for (auto [span, index] :
       llvm::zip(box.spans, algebra.delinearize(number, box.getSizes())))
    point[span.loop] = span.begin + index;
}

Scalar BlockEmitter::exists(const Box &box, const IndexExpr &number) {
  Scalar condition = isBelow(number, box.countPoints());
  for (auto [span, index] :
       llvm::zip(box.spans, algebra.delinearize(number, box.getSizes())))
    if (span.isRagged())
      condition = condition & isBelow(span.begin + index, span.extent);
  return condition;
}

Scalars BlockEmitter::foldIndex(
    const IndexExpr &begin, const IndexExpr &end, const Size &limit,
    const Scalars &initial,
    function_ref<Scalars(const IndexExpr &, const Scalars &)> step) {
  noteIndex(limit);
  Scalar first = materialize(begin);
  return foldAll(first, materialize(end), initial,
                 [&](Scalar index, const Scalars &carried) {
                   return step(algebra.declare(index, Bounds::below(limit)),
                               carried);
                 });
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

Value BlockEmitter::allocate(MemRefType type, Memory memory) {
  InsertionGuard guard(*this);
  setInsertionPointToStart(&entry);
  if (memory == Memory::Private)
    return memref::AllocaOp::create(*this, type);
  if (memory == Memory::Shared)
    return emitSharedMemory(*this, type.getShape(), type.getElementType());
  return memref::AllocOp::create(*this, type,
                                 emitOpenSizes(*this, getLoc(), type));
}

/// The same, with a whole number of the widest accesses.
static MemRefType pad(MemRefType type) {
  int64_t granule = kWidestAccess / getElementBytes(type);
  return getMemRefType(countElements(type).alignTo(granule),
                       type.getElementType());
}

Placement BlockEmitter::borrow(MemRefType type, bool mayBeShared) {
  type = pad(type);
  if (mayBeShared && !hasOpenSize(type)) {
    // The smallest free buffer that is large enough, or else the largest.
    auto rank = [](int64_t lacking) {
      return std::pair(lacking > 0, std::abs(lacking));
    };
    Value best;
    int64_t growth = getByteSize(type);
    for (Value buffer : sharedBuffers) {
      int64_t lacking = getByteSize(type) - getByteSize(buffer.getType());
      if (getElementTypeOrSelf(buffer) == type.getElementType() &&
          !llvm::is_contained(borrowed, buffer) &&
          (!best || rank(lacking) < rank(growth))) {
        best = buffer;
        growth = lacking;
      }
    }
    if (sharedBytes + growth <= kMostSharedBytes) {
      if (!best)
        best = sharedBuffers.emplace_back(allocate(type, Memory::Shared));
      if (growth > 0) {
        best.setType(cast<MemRefType>(best.getType()).clone(type.getShape()));
        sharedBytes += growth;
      }
      return {borrowed.emplace_back(best)};
    }
  }
  Size count = countElements(type);
  return {allocate(getMemRefType(count * blocks, type.getElementType()),
                   Memory::Arena),
          block * count};
}

Placement BlockEmitter::borrow(int64_t count, Type element) {
  return borrow(getBufferType(count, element));
}

Placement BlockEmitter::placeAlloca(Value memref) {
  auto type = cast<MemRefType>(memref.getType());
  if (isSharedMemory(memref))
    return borrow(type.getNumElements(), type.getElementType());
  if (!hasOpenSize(type) && getByteSize(type) <= kMostPrivateBytes)
    return {allocate(getBufferType(type), Memory::Private)};
  // The elements of neighbouring threads are neighbours.
  Size count = countElements(type) * workers;
  return {allocate(getBufferType(count * blocks, type.getElementType()),
                   Memory::Arena),
          0, block * count + thread, workers};
}

Scalar BlockEmitter::load(const Placement &from, const IndexExpr &position,
                          Type element) {
  IndexExpr at = position * from.stride + from.offset;
  if (auto type = dyn_cast<ComplexType>(element)) {
    Scalar real =
        load({from.buffer, from.start}, at * 2, type.getElementType());
    return emit<complex::CreateOp>(
        type, real,
        load({from.buffer, from.start}, at * 2 + 1, type.getElementType()));
  }
  at += from.start;
  Scalar stored = read(from.buffer, materialize(at));
  noteAccess(stored.getDefiningOp(), from.buffer, at);
  return element.isInteger(1) ? ne(stored, 0) : stored;
}

void BlockEmitter::store(const Placement &to, const IndexExpr &position,
                         Scalar value) {
  IndexExpr at = position * to.stride + to.offset;
  if (isa<ComplexType>(value.getType())) {
    store({to.buffer, to.start}, at * 2, emit<complex::ReOp>(value));
    return store({to.buffer, to.start}, at * 2 + 1, emit<complex::ImOp>(value));
  }
  if (value.getType().isInteger(1))
    value = emit<arith::ExtUIOp>(getI8Type(), value);
  at += to.start;
  Value index = materialize(at);
  noteAccess(memref::StoreOp::create(*this, value, to.buffer, index), to.buffer,
             at);
}

Value BlockEmitter::getAddress(const Placement &placement,
                               const IndexExpr &position) {
  IndexExpr at = position + placement.offset + placement.start;
  noteIndex(at);
  noteIndex(countBytes(placement.buffer.getType()));
  return materialize(at);
}

Scalars BlockEmitter::loadMatrices(const Placement &from,
                                   const IndexExpr &position, bool transposes) {
  constexpr int64_t kMatrices = 4;
  Type element = getElementTypeOrSelf(from.buffer);
  Value words = nvgpu::LdMatrixOp::create(
      *this,
      VectorType::get({kMatrices, 4 / getElementBytes(element)}, element),
      from.buffer, getAddress(from, position), transposes, kMatrices);
  return llvm::map_to_vector<4>(llvm::seq(kMatrices), [&](int64_t i) {
    return emit<LLVM::BitcastOp>(getI32Type(),
                                 vector::ExtractOp::create(*this, words, i));
  });
}

Scalar BlockEmitter::copyInstead(const Placement &to, const IndexExpr &position,
                                 int64_t count,
                                 function_ref<Scalar()> evaluate) {
  llvm::SaveAndRestore inForce(
      copying, {Copy{to.buffer, getAddress(to, position), count}});
  return evaluate();
}

Scalar BlockEmitter::startCopy(kernel::ReadOp read, Frame &frame) {
  Placement from = locate(read.getSource());
  bool bypassesL1 =
      copying->count * getElementBytes(read.getType()) == kWidestAccess;
  nvgpu::DeviceAsyncCopyOp::create(
      *this, getType<nvgpu::DeviceAsyncTokenType>(), copying->buffer,
      copying->address, from.buffer,
      getAddress(from, getIndex(read.getPosition(), frame)),
      getIndexAttr(copying->count), /*srcElements=*/Value(),
      bypassesL1 ? getUnitAttr() : UnitAttr());
  return constant(read.getType(), 1);
}

void BlockEmitter::waitForCopies() {
  Value group = nvgpu::DeviceAsyncCreateGroupOp::create(
      *this, getType<nvgpu::DeviceAsyncTokenType>(), ValueRange());
  nvgpu::DeviceAsyncWaitOp::create(*this, group, /*numGroups=*/IntegerAttr());
}

void BlockEmitter::noteAccess(Operation *op, Value buffer,
                              const IndexExpr &position) {
  noteIndex(position);
  noteIndex(countBytes(buffer.getType()));
  // In memory, an index has 64 bits.
  hasNarrowIndices &= !getElementTypeOrSelf(buffer).isIndex();
  // A thread's own scratch should end up in registers.
  if (!buffer.getDefiningOp<memref::AllocaOp>() || isSharedMemory(buffer))
    accesses.add(op, buffer, position);
}

bool BlockEmitter::emitAccess(Operation *op, Frame &frame) {
  noteIndices(op, frame);
  Value result = forwarded.lookup(op);
  if (auto read = dyn_cast<kernel::ReadOp>(op); read && !result) {
    result = copying
                 ? startCopy(read, frame)
                 : load(locate(read.getSource()),
                        getIndex(read.getPosition(), frame), read.getType());
  } else if (auto from = dyn_cast<memref::LoadOp>(op)) {
    result = load(locate(from.getMemRef()), getPosition(from, frame),
                  from.getType());
  } else if (auto to = dyn_cast<memref::StoreOp>(op)) {
    store(locate(to.getMemRef()), getPosition(to, frame),
          get(to.getValue(), frame));
    return true;
  } else if (auto alloca = dyn_cast<memref::AllocaOp>(op)) {
    place(alloca, placeAlloca(alloca));
    return true;
  } else if (isa<memref::AtomicRMWOp, memref::GenericAtomicRMWOp>(op)) {
    // Its memref is flat, and a whole result.
    Value memref = op->getOperand(isa<memref::AtomicRMWOp>(op) ? 1 : 0);
    frame.scalars[memref] = locate(memref).buffer;
    accesses.fence();
  } else if (isBarrier(op)) {
    barrier();
    return true;
  }
  if (result)
    frame.scalars[op->getResult(0)] = result;
  return bool(result);
}

//===----------------------------------------------------------------------===//
// Whether 32 bits hold every index
//===----------------------------------------------------------------------===//

/// An index without bounds comes from an integer, and is noted at the cast.
void BlockEmitter::noteIndex(const IndexExpr &index) {
  auto note = [&](const IndexExpr &sum) {
    Interval range = algebra.getRange(sum);
    if (sum.getOffset().isOpen() ||
        !llvm::isInt<31>(sum.getOffset().getKnown()) ||
        (range.isBounded() &&
         !(llvm::isInt<32>(range.low) && llvm::isInt<32>(range.high))))
      hasNarrowIndices = false;
    for (const IndexExpr::Term &term : sum.getTerms())
      hasNarrowIndices &=
          !term.factor.isOpen() && llvm::isInt<32>(term.factor.getKnown());
  };
  note(index);
  for (unsigned atom : algebra.findParts(index))
    note(algebra.getAtom(atom).dividend);
}

void BlockEmitter::noteIndices(Operation *op, Frame &frame) {
  for (Value operand : op->getOperands())
    if (operand.getType().isIndex())
      noteIndex(getIndex(operand, frame));
  if (!isa<arith::IndexCastOp, arith::IndexCastUIOp>(op))
    return;
  Value source = op->getOperand(0);
  if (source.getType().isIndex()) {
    // It may have come from the host.
    hasNarrowIndices &=
        op->getResult(0).getType().getIntOrFloatBitWidth() <= 32 ||
        algebra.getRange(getIndex(source, frame)).isBounded();
    return;
  }
  unsigned bits = source.getType().getIntOrFloatBitWidth();
  Interval range = algebra.getRange(algebra.of(op->getResult(0)));
  hasNarrowIndices &= bits + isa<arith::IndexCastUIOp>(op) <= 32 ||
                      (range.isBounded() && llvm::isInt<32>(range.high));
}
