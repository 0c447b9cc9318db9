//===- Threads.cpp - How the threads of a GPU work together ---------------===//

#include "Target/GPU/Threads.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Complex/IR/Complex.h"
#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::topt {

void registerThreadDialects(DialectRegistry &registry) {
  registry.insert<gpu::GPUDialect>();
}

Scalar emitThreadId(Emitter &e) {
  return e.wrap(gpu::ThreadIdOp::create(e, gpu::Dimension::x));
}

Scalar emitBlockId(Emitter &e) {
  return e.wrap(gpu::BlockIdOp::create(e, gpu::Dimension::x));
}

void emitBarrier(Emitter &e) { gpu::BarrierOp::create(e); }

bool isBarrier(Operation *op) { return isa<gpu::BarrierOp>(op); }

/// The hardware moves 32 bits at a time.
static Scalar shuffle(Scalar value, gpu::ShuffleMode mode, int64_t offset) {
  Emitter &e = value.emitter();
  Type type = value.getType(), word = e.getI32Type();
  auto move = [&](Scalar part) { return shuffle(part, mode, offset); };
  if (isa<ComplexType>(type)) {
    Scalar real = move(e.emit<complex::ReOp>(value));
    return e.emit<complex::CreateOp>(type, real,
                                     move(e.emit<complex::ImOp>(value)));
  }
  unsigned bits = type.getIntOrFloatBitWidth();
  if (isa<FloatType>(type))
    return e.emit<arith::BitcastOp>(
        type, move(e.emit<arith::BitcastOp>(e.getIntegerType(bits), value)));
  if (bits < 32)
    return e.emit<arith::TruncIOp>(type,
                                   move(e.emit<arith::ExtUIOp>(word, value)));
  if (bits > 32) {
    auto moveLow = [&](Scalar whole) {
      return e.emit<arith::ExtUIOp>(type,
                                    move(e.emit<arith::TruncIOp>(word, whole)));
    };
    Scalar low = moveLow(value);
    return low | (moveLow(value >> 32) << 32);
  }
  return e.wrap(gpu::ShuffleOp::create(e, value, static_cast<int32_t>(offset),
                                       kWarpSize, mode)
                    .getShuffleResult());
}

Scalar shuffleXor(Scalar value, int64_t mask) {
  return shuffle(value, gpu::ShuffleMode::XOR, mask);
}

Scalar shuffleUp(Scalar value, int64_t distance) {
  return shuffle(value, gpu::ShuffleMode::UP, distance);
}

Scalar shuffleFrom(Scalar value, int64_t lane) {
  return shuffle(value, gpu::ShuffleMode::IDX, lane);
}

Value emitSharedMemory(Emitter &e, ArrayRef<int64_t> shape, Type element) {
  auto space = e.getAttr<gpu::AddressSpaceAttr>(gpu::AddressSpace::Workgroup);
  return memref::AllocaOp::create(
      e, MemRefType::get(shape, element, AffineMap(), space));
}

bool isSharedMemory(Value memref) {
  return gpu::GPUDialect::hasWorkgroupMemoryAddressSpace(
      cast<MemRefType>(memref.getType()));
}

template <typename Op>
static bool holds(Operation *op) {
  return op->walk([](Op) { return WalkResult::interrupt(); }).wasInterrupted();
}

bool hasBarrier(Operation *op) { return holds<gpu::BarrierOp>(op); }

bool isCooperative(Operation *op) {
  return hasBarrier(op) || holds<gpu::ShuffleOp>(op);
}

} // namespace mlir::topt
