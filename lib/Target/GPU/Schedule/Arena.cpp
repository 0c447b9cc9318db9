//===- Arena.cpp - Memory that the schedules add to the plan --------------===//

#include "Target/GPU/Schedule/Arena.h"

#include "Dialect/Marks.h"
#include "Kernels/Buffers/Storage.h"
#include "Target/GPU/Model.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

namespace mlir::topt::simt {

Arena::Arena(func::FuncOp function) {
  auto allocations = function.getOps<memref::AllocOp>();
  if (!allocations.empty())
    memory = *allocations.begin();
  Emitter e(function.getLoc(), &function.front().front());
  if (!memory)
    memory = memref::AllocOp::create(e, MemRefType::get(0, e.getI8Type()));
  begin = end = countBytes(memory.getType()).alignTo(kLineBytes);
}

Value Arena::allocate(MemRefType type) {
  Emitter e(memory.getLoc(), memory.getContext());
  e.setInsertionPointAfterValue(memory);
  Value offset = emitSize(e, e.getLoc(), end);
  end = (end + countBytes(type)).alignTo(kLineBytes);
  auto alloc = memory.getDefiningOp<memref::AllocOp>();
  memory.setType(getMemRefType(Size::max(end, countBytes(memory.getType())),
                               e.getI8Type()));
  OpBuilder before(alloc);
  alloc.getDynamicSizesMutable().assign(
      emitOpenSizes(before, e.getLoc(), memory.getType()));
  return memref::ViewOp::create(e, type, memory, offset,
                                emitOpenSizes(e, e.getLoc(), type));
}

static void takeDeviceMemory(func::FuncOp function,
                             const SymbolTable &symbols) {
  Builder b(function);
  auto addArgument = [&](Type type) {
    unsigned position = function.getNumArguments();
    (void)function.insertArgument(position, type, {}, function.getLoc());
    return function.getArgument(position);
  };
  auto allocations = llvm::to_vector(function.getOps<memref::AllocOp>());
  Value arena =
      addArgument(allocations.empty() ? MemRefType::get(0, b.getI8Type())
                                      : allocations.front().getType());
  if (kernel::OpenSizesAttr::of(function))
    function->setAttr(
        kernel::OpenSizesAttr::kDeviceArenaName,
        b.getAttr<kernel::ExtentsAttr>(countBytes(arena.getType())));
  if (!allocations.empty()) {
    allocations.front().replaceAllUsesWith(arena);
    allocations.front().erase();
  }

  SmallVector<Attribute> constants;
  llvm::StringMap<Value> arguments;
  function.walk([&](memref::GetGlobalOp use) {
    Value &argument = arguments[use.getName()];
    if (!argument) {
      argument = addArgument(use.getType());
      constants.push_back(symbols.lookup<memref::GlobalOp>(use.getName())
                              .getInitialValueAttr());
    }
    use.replaceAllUsesWith(argument);
    use.erase();
  });
  marks::deviceConstants.set(function, b.getArrayAttr(constants));
}

void passDeviceMemory(ModuleOp module) {
  SymbolTable symbols(module);
  for (auto function : module.getOps<func::FuncOp>())
    if (!function.isExternal())
      takeDeviceMemory(function, symbols);
  for (auto global :
       llvm::make_early_inc_range(module.getOps<memref::GlobalOp>()))
    global.erase();
}

bool overlap(Value first, Value second) {
  if (!first.getDefiningOp<memref::ViewOp>() ||
      !second.getDefiningOp<memref::ViewOp>())
    return first == second;
  auto endsBefore = [](Value view, Value other) {
    auto getStart = [](Value v) {
      return *getSize(v.getDefiningOp<memref::ViewOp>().getByteShift());
    };
    return getStart(other).isAtLeast(getStart(view) +
                                     countBytes(view.getType()));
  };
  return !endsBefore(first, second) && !endsBefore(second, first);
}

MemRefType getCellType(Type scalar) {
  return getBufferType(
      1, scalar.isIndex() ? IntegerType::get(scalar.getContext(), 64) : scalar);
}

Scalar loadCell(Emitter &e, Value cell, Type scalar) {
  Scalar value = loadElement(cell, e.index(0), scalar);
  return scalar.isIndex() ? e.emit<arith::IndexCastOp>(scalar, value) : value;
}

void storeCell(Value cell, Scalar value) {
  Emitter &e = value.emitter();
  if (value.getType().isIndex())
    value = e.emit<arith::IndexCastOp>(e.getI64Type(), value);
  storeElement(cell, e.index(0), value);
}

} // namespace mlir::topt::simt
