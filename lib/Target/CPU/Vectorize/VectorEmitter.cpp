//===- VectorEmitter.cpp - Shuffles, masks and contiguous accesses --------===//

#include "Target/CPU/Vectorize/VectorEmitter.h"
#include "Dialect/Kernel/Extents.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::topt::vectorize {

Scalar VectorEmitter::splat(Value scalar, int64_t lanes) {
  return emit<vector::BroadcastOp>(VectorType::get(lanes, scalar.getType()),
                                   scalar);
}

Scalar VectorEmitter::ramp(VectorType type, int64_t first, int64_t step) {
  SmallVector<APInt> values;
  for (int64_t lane : llvm::seq(type.getNumElements()))
    values.push_back(APInt(64, first + lane * step).trunc(getBitWidth(type)));
  return wrap(
      arith::ConstantOp::create(*this, DenseElementsAttr::get(type, values)));
}

Scalar VectorEmitter::resize(Value value, Type element, bool isSigned) {
  Type from = getElementTypeOrSelf(value), type = element;
  if (from == element)
    return wrap(value);
  if (auto vectorType = dyn_cast<VectorType>(value.getType()))
    type = vectorType.clone(element);
  if (from.isIndex() || element.isIndex())
    return isSigned ? emit<arith::IndexCastOp>(type, value)
                    : emit<arith::IndexCastUIOp>(type, value);
  if (getBitWidth(from) > getBitWidth(element))
    return emit<arith::TruncIOp>(type, value);
  return isSigned ? emit<arith::ExtSIOp>(type, value)
                  : emit<arith::ExtUIOp>(type, value);
}

Scalar VectorEmitter::pick(ArrayRef<Scalar> sources,
                           ArrayRef<int64_t> positions) {
  int64_t lanes = getLaneCount(sources[0]);
  if (sources.size() <= 2) {
    if (llvm::equal(positions, llvm::seq(lanes)))
      return sources[0];
    return wrap(vector::ShuffleOp::create(*this, sources.front(),
                                          sources.back(), positions));
  }
  // Each half puts its elements in their final lanes, and a blend joins them.
  int64_t split = llvm::PowerOf2Ceil(sources.size()) / 2;
  SmallVector<int64_t> low, high, blend;
  for (auto [lane, position] : llvm::enumerate(positions)) {
    bool isHigh = position >= split * lanes;
    low.push_back(isHigh ? -1 : position);
    high.push_back(isHigh ? position - split * lanes : -1);
    blend.push_back(isHigh ? lane + positions.size() : lane);
  }
  return pick({pick(sources.take_front(split), low),
               pick(sources.drop_front(split), high)},
              blend);
}

Scalar VectorEmitter::slice(Scalar vector, int64_t first, int64_t count) {
  return pick(vector, llvm::to_vector(llvm::seq(first, first + count)));
}

Scalar VectorEmitter::extract(Scalar vector, int64_t lane) {
  return wrap(vector::ExtractOp::create(*this, vector, lane));
}

Scalar VectorEmitter::any(Scalar bits) {
  return wrap(
      vector::ReductionOp::create(*this, vector::CombiningKind::OR, bits));
}

Scalar VectorEmitter::getBits(const Mask &mask, int64_t lanes) {
  if (mask.bits && mask.count == lanes)
    return mask.bits;
  SmallVector<bool> isCounted(mask.count, true);
  isCounted.resize(lanes);
  Scalar counted =
      wrap(arith::ConstantOp::create(*this, getBoolVectorAttr(isCounted)));
  return mask.bits ? select(counted, mask.bits, 0) : counted;
}

Scalar VectorEmitter::load(Value buffer, Scalar start, int64_t lanes) {
  auto type = VectorType::get(lanes, getElementTypeOrSelf(buffer));
  return wrap(vector::LoadOp::create(*this, type, buffer, ValueRange(start)));
}

void VectorEmitter::store(Value buffer, Scalar start, Scalar value) {
  vector::StoreOp::create(*this, value, buffer, ValueRange(start));
}

/// Cuts `count` into powers of two. A few plain accesses beat a masked one, and
/// a load can take its value straight from the matching store.
static void forEachPiece(int64_t count,
                         function_ref<void(int64_t first, int64_t size)> body) {
  for (int64_t first = 0; first < count;) {
    auto size = int64_t(llvm::bit_floor(uint64_t(count - first)));
    body(first, size);
    first += size;
  }
}

Scalar VectorEmitter::load(Value buffer, Scalar start, int64_t lanes,
                           const Mask &mask) {
  if (!mask.bits && mask.count == lanes)
    return load(buffer, start, lanes);
  auto bufferType = cast<MemRefType>(buffer.getType());
  auto type = VectorType::get(lanes, bufferType.getElementType());
  Scalar result = constant(type, 0);
  if (!mask.bits) {
    forEachPiece(mask.count, [&](int64_t first, int64_t size) {
      SmallVector<int64_t> widened(lanes, -1);
      auto merged = llvm::to_vector(llvm::seq(lanes));
      for (int64_t i : llvm::seq(size)) {
        widened[i] = i;
        merged[first + i] = lanes + i;
      }
      Scalar piece = pick(load(buffer, start + first, size), widened);
      result = pick({result, piece}, merged);
    });
    return result;
  }

  auto loadMasked = [&] {
    return wrap(vector::MaskedLoadOp::create(
        *this, type, buffer, ValueRange(start), getBits(mask, lanes), result));
  };
  Size lastStart = countElements(bufferType) - lanes;
  if (target.hasMaskRegisters || lastStart.isAtMost(-1) ||
      (target.hasMaskedAccess && getBitWidth(type) >= 32))
    return loadMasked();
  // LLVM will branch on every lane, so leave it only the ends of the buffer.
  Scalar last = wrap(emitSize(*this, getLoc(), lastStart));
  Scalar isInside = emit<arith::CmpIOp>(arith::CmpIPredicate::ule, start, last);
  if (lastStart.isOpen())
    isInside = isInside & (last >= 0);
  return choose(
      isInside, [&] { return load(buffer, start, lanes); }, loadMasked);
}

void VectorEmitter::store(Value buffer, Scalar start, Scalar value,
                          const Mask &mask) {
  if (!mask.bits)
    return forEachPiece(mask.count, [&](int64_t first, int64_t size) {
      store(buffer, start + first, slice(value, first, size));
    });

  Scalar bits = getBits(mask, getLaneCount(value));
  auto storeMasked = [&] {
    vector::MaskedStoreOp::create(*this, buffer, ValueRange(start), bits,
                                  value);
    return Scalars();
  };
  if (target.hasMaskRegisters) {
    storeMasked();
    return;
  }
  // Masked stores are microcoded on AMD's CPUs, and missing before AVX.
  auto storeWhole = [&] {
    store(buffer, start, value);
    return Scalars();
  };
  chooseAll(mask.isFull ? mask.isFull : ~any(~bits), storeWhole, storeMasked);
}

/// Transposes each square of chunks that lie at one place in all of `rows`.
static Scalars transposeChunks(VectorEmitter &e, Scalars rows) {
  int64_t size = std::ssize(rows), lanes = getLaneCount(rows[0]);
  // Each round interleaves groups of `group` elements, as unpcklps and zip1 do.
  for (int64_t group = 1; group < size; group *= 2) {
    Scalars next(size);
    for (int64_t row : llvm::seq(size)) {
      int64_t block = row / (2 * group) * (2 * group);
      int64_t first = block + (row - block) / 2, half = row % 2;
      auto positions = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
        int64_t inChunk = lane % size, pair = inChunk / (2 * group);
        return inChunk / group % 2 * lanes + (lane - inChunk) +
               half * size / 2 + pair * group + inChunk % group;
      });
      next[row] = e.pick({rows[first], rows[first + group]}, positions);
    }
    rows = next;
  }
  return rows;
}

Scalars VectorEmitter::loadColumns(Value buffer, ArrayRef<Scalar> rows,
                                   int64_t count) {
  // Loads can put a chunk anywhere in a register for free.
  Scalars vectors = llvm::map_to_vector<4>(
      rows, [&](Scalar row) { return load(buffer, row, count); });
  for (int64_t length = 2 * count; std::ssize(vectors) > count; length *= 2) {
    Scalars joined;
    for (int64_t i : llvm::seq(std::ssize(vectors)))
      if (i / count % 2 == 0)
        joined.push_back(pick({vectors[i], vectors[i + count]},
                              llvm::to_vector(llvm::seq(length))));
    vectors = joined;
  }
  return transposeChunks(*this, vectors);
}

void VectorEmitter::storeColumns(Value buffer, ArrayRef<Scalar> rows,
                                 const Scalars &columns) {
  Scalars vectors = transposeChunks(*this, columns);
  int64_t count = std::ssize(columns);
  for (int64_t row : llvm::reverse(llvm::seq(std::ssize(rows))))
    store(buffer, rows[row],
          slice(vectors[row % count], row / count * count, count));
}

} // namespace mlir::topt::vectorize
