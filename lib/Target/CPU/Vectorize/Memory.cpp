//===- Memory.cpp - The loads and stores of a step ------------------------===//

#include "Kernels/Buffers/Storage.h"
#include "Target/CPU/Vectorize/Step.h"

#include "mlir/Dialect/Vector/IR/VectorOps.h"

namespace mlir::topt::vectorize {

static Type getPositionType(Value buffer) {
  return IntegerType::get(
      buffer.getContext(),
      countElements(buffer.getType()).isAtMost(INT32_MAX) ? 32 : 64);
}

/// Element `i` of a private buffer is at `i * width + lane`.
void Step::emitAlloca(memref::AllocaOp op) {
  MemRefType type = op.getType();
  scalars.map(op.getResult(),
              emitScratch(e, getMemRefType(Size::max(countElements(type), 1) *
                                               layout.getWidth(),
                                           type.getElementType())));
}

/// A step fetches as many elements as it has lanes, from the first lane's on.
/// Scattered ones can be left out.
void Step::emitPrefetch(memref::PrefetchOp op) {
  Stride stride = analysis.getStride(op.getIndices()[0]);
  if (!stride)
    return;
  int64_t line = CpuModel::kLineBytes * 8 /
                 getBitWidth(getElementTypeOrSelf(op.getMemref()));
  for (int64_t lane = 0; lane < (stride == 0 ? 1 : layout.getWidth());
       lane += line) {
    Scalar index = getScalar(op.getIndices()[0]) + lane;
    e.clone(*op, scalars)->setOperand(1, index);
  }
}

Step::Address Step::getAddress(const Access &access) {
  if (auto found = staged.find(access.op); found != staged.end())
    return found->second;
  Address address{getScalar(access.buffer), analysis.getStride(access.index)};
  int64_t width = layout.getWidth();
  bool isPrivate = analysis.isPrivate(access.buffer);
  if (address.stride) {
    address.first = getScalar(access.index);
    if (isPrivate) {
      address.first = address.first * width;
      address.stride = *address.stride * width + 1;
    }
    return address;
  }

  Type type = getPositionType(address.buffer);
  address.indices = getVectors(access.index, type);
  if (isPrivate)
    for (auto [index, lane] :
         llvm::zip_equal(address.indices, getRamps(e.constant(type, 0), 1)))
      index = index * width + lane;
  return address;
}

Scalar Step::getIndices(const Address &address, int64_t part) {
  if (!address.stride)
    return address.indices[part];
  Type type = getPositionType(address.buffer);
  return e.splat(e.resize(getPartStart(address, part), type),
                 layout.partLanes) +
         e.ramp(getVectorType(type), 0, *address.stride);
}

namespace {

/// The stretch of memory from the lowest to the highest of `count` lanes.
struct Span {
  Span(int64_t stride, int64_t count, int64_t fields)
      : stride(stride), count(count), fields(fields) {}

  int64_t getSize() const { return (count - 1) * std::abs(stride) + fields; }
  /// Where it starts, from the element of the first lane.
  int64_t getOffset() const {
    return std::min<int64_t>(0, (count - 1) * stride);
  }
  int64_t getPosition(int64_t lane) const {
    return lane * stride - getOffset();
  }
  /// The lane with a field at `position`, or -1.
  int64_t getLane(int64_t position) const {
    int64_t step = std::abs(stride), rank = position / step;
    if (position >= getSize() || position % step >= fields)
      return -1;
    return stride > 0 ? rank : count - 1 - rank;
  }

  /// The mask for a vector of `lanes` elements from `position` on.
  Mask spread(VectorEmitter &e, const Mask &mask, int64_t position,
              int64_t lanes) const {
    Mask window{std::min(lanes, getSize() - position)};
    if (!mask.bits)
      return window;
    auto owners = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t i) {
      int64_t lane = getLane(position + i);
      return lane < 0 ? lanes : lane;
    });
    Scalar none = e.constant(mask.bits.getType(), 0);
    return {lanes, e.pick({mask.bits, none}, owners), mask.isFull};
  }

  int64_t stride, count, fields;
};

} // namespace

Scalar Step::loadStrided(const Address &address, int64_t part) {
  int64_t lanes = layout.partLanes;
  Mask mask = getMask(part);
  Span span(*address.stride, mask.count, /*fields=*/1);
  Scalar start = getPartStart(address, part) + span.getOffset();

  // The last window moves back, so as not to pass the last lane's element.
  int64_t lastStart = std::max<int64_t>(span.getSize() - lanes, 0);
  Scalars windows;
  for (int64_t position = 0; position < span.getSize(); position += lanes) {
    int64_t from = std::min(position, lastStart);
    windows.push_back(e.load(address.buffer, start + from, lanes,
                             span.spread(e, mask, from, lanes)));
  }
  if (*address.stride == 1)
    return windows.front();
  int64_t lastWindow = (int64_t(windows.size()) - 1) * lanes;
  return e.pick(
      windows, llvm::map_to_vector(llvm::seq(lanes), [&](int64_t lane) {
        int64_t position = span.getPosition(std::min(lane, mask.count - 1));
        return position < lastWindow ? position
                                     : position - lastStart + lastWindow;
      }));
}

void Step::storeInterleaved(const Address &address, int64_t part,
                            ArrayRef<Scalar> fields) {
  int64_t lanes = layout.partLanes;
  Mask mask = getMask(part);
  Span span(*address.stride, mask.count, fields.size());
  Scalar start = getPartStart(address, part) + span.getOffset();
  for (int64_t position = 0; position < span.getSize(); position += lanes) {
    auto sources = llvm::map_to_vector(llvm::seq(lanes), [&](int64_t i) {
      int64_t lane = span.getLane(position + i);
      return lane < 0 ? -1 : (position + i) % span.fields * lanes + lane;
    });
    e.store(address.buffer, start + position, e.pick(fields, sources),
            span.spread(e, mask, position, lanes));
  }
}

Scalar Step::gather(const Address &address, int64_t part) {
  int64_t lanes = layout.partLanes;
  Mask mask = getMask(part);
  auto bufferType = cast<MemRefType>(address.buffer.getType());
  VectorType type = getVectorType(bufferType.getElementType());
  Size size = countElements(bufferType);
  if (size == 0)
    return e.constant(type, 0);
  if ((mask.bits && !size.isAtLeast(1)) ||
      (e.target.hasMaskRegisters && getBitWidth(type) >= 32 && mask.count > 4))
    return e.wrap(vector::GatherOp::create(
        e, type, address.buffer, ValueRange(e.index(0)),
        getIndices(address, part), e.getBits(mask, lanes),
        e.constant(type, 0)));

  // The gathers of AVX2 are slower than this on AMD's CPUs, and on Intel's
  // since their microcode was mended. Idle lanes read the first element.
  Scalar start, indices;
  if (mask.bits)
    indices = select(mask.bits, getIndices(address, part), 0);
  else if (address.stride)
    start = getPartStart(address, part);
  else
    indices = address.indices[part];
  SmallVector<Value> elements;
  for (int64_t lane : llvm::seq(mask.count)) {
    Scalar index = start ? start + lane * *address.stride
                         : e.resize(e.extract(indices, lane), e.getIndexType(),
                                    /*isSigned=*/false);
    elements.push_back(e.read(address.buffer, index));
  }
  elements.resize(lanes, elements.front());
  return e.wrap(vector::FromElementsOp::create(e, type, elements));
}

void Step::scatter(const Address &address, int64_t part, Scalar value) {
  Mask mask = getMask(part);
  if (mask.bits || (e.target.hasMaskRegisters &&
                    getBitWidth(value.getType()) >= 32 && mask.count > 4)) {
    vector::ScatterOp::create(e, Type(), address.buffer, ValueRange(e.index(0)),
                              getIndices(address, part),
                              e.getBits(mask, layout.partLanes), value);
    return;
  }
  Scalar start = address.stride ? getPartStart(address, part) : Scalar();
  for (int64_t lane : llvm::seq(mask.count)) {
    Scalar index = start ? start + lane * *address.stride
                         : e.resize(e.extract(address.indices[part], lane),
                                    e.getIndexType(), /*isSigned=*/false);
    e.write(address.buffer, index, e.extract(value, lane));
  }
}

void Step::emitLoad(const Access &load) {
  Value result = load.op->getResult(0);
  Address address = getAddress(load);
  Size size = countElements(address.buffer.getType());
  auto emit = [&](const Size &index) {
    return e.wrap(emitSize(e, e.getLoc(), index));
  };
  if (address.stride == 0) {
    auto read = [&] {
      if (mayBeIdle)
        address.first = e.emit<arith::MinUIOp>(address.first, emit(size - 1));
      return e.read(address.buffer, address.first);
    };
    if (!mayBeIdle || size.isAtLeast(1))
      return scalars.map(result, Value(read()));
    return scalars.map(result, Value(e.choose(emit(size) > 0, read, [&] {
                         return e.constant(result.getType(), 0);
                       })));
  }

  // Idle lanes have their own elements of these, so there is nothing to mask.
  bool isOwn = staged.contains(load.op) ||
               (analysis.isPrivate(load.buffer) && address.stride == 1);
  if (!isOwn && emitLoadInGroup(load, address))
    return;
  if (isOwn && mayBeIdle)
    address.first =
        e.emit<arith::MinUIOp>(address.first, emit(size - layout.getWidth()));
  vectors[result] = forEachPart([&](int64_t part) {
    Scalar loaded;
    if (isOwn)
      loaded =
          e.load(address.buffer, getPartStart(address, part), layout.partLanes);
    else if (address.stride &&
             std::abs(*address.stride) <= e.target.maxShuffledStride)
      loaded = loadStrided(address, part);
    else
      loaded = gather(address, part);
    return e.resize(loaded, getLaneType(result));
  });
}

void Step::emitStore(const Access &store) {
  Address address = getAddress(store);
  if (address.stride == 0 && analysis.isUniform(store.stored))
    return e.write(address.buffer, address.first, getScalar(store.stored));
  auto getStored = [&] {
    return getVectors(store.stored, store.stored.getType());
  };

  if (staged.contains(store.op) ||
      (analysis.isPrivate(store.buffer) && address.stride == 1)) {
    for (auto [part, value] : llvm::enumerate(getStored())) {
      Scalar start = getPartStart(address, part), merged = value;
      if (!predicate.empty())
        merged = select(predicate[part], value,
                        e.load(address.buffer, start, layout.partLanes));
      e.store(address.buffer, start, merged);
    }
    return;
  }

  if (emitStoreInGroup(store, address))
    return;
  for (auto [part, value] : llvm::enumerate(getStored()))
    scatter(address, part, value);
}

} // namespace mlir::topt::vectorize
