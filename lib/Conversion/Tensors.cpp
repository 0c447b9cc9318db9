//===- Tensors.cpp - Maps, reductions, procedures and calls ---------------===//

#include "Conversion/Lowering.h"
#include "Dialect/Kernel/KernelOps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

namespace mlir::topt {

Value Lowering::empty(Type tensorType, const MixedShape &shape) {
  auto type = cast<RankedTensorType>(toSignless(tensorType));
  Values unknown;
  for (int64_t dimension : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dimension))
      unknown.push_back(index(shape[dimension]));
  return tensor::EmptyOp::create(*this, type, unknown);
}

Values Lowering::emptyAll(TypeRange tensorTypes, const MixedShape &shape) {
  return llvm::map_to_vector(tensorTypes,
                             [&](Type t) { return empty(t, shape); });
}

Value Lowering::fill(Type tensorType, Scalar value, const MixedShape &shape) {
  return linalg::FillOp::create(*this, Value(value), empty(tensorType, shape))
      .getResult(0);
}

Value Lowering::scratch(const MixedShape &shape, Type elementType) {
  return memref::AllocaOp::create(
      *this, MemRefType::get(shape.getStatic(), elementType), shape.getOpen());
}

Values Lowering::castAll(TypeRange types, ValueRange tensors) {
  Values results = getAll(tensors);
  for (auto [type, result] : llvm::zip_equal(types, results)) {
    if (result.getType() == toSignless(type))
      continue;
    for (auto [d, declared] :
         llvm::enumerate(cast<ShapedType>(type).getShape()))
      if (ShapedType::isStatic(declared))
        requireEqual(size(result, d), declared,
                     "has the size {0} where its type says {1}");
    result = tensor::CastOp::create(*this, toSignless(type), result);
  }
  return results;
}

Values Lowering::reduce(ValueRange inits, const MixedShape &reducedShape,
                        ArrayRef<Input> inputs, CombineFn combine) {
  int64_t rank = rankOf(inits.front());
  int64_t loopCount = rank + std::ssize(reducedShape);
  Values operands;
  SmallVector<AffineMap> maps;
  SmallVector<bool> hasExtent(loopCount);
  auto addMap = [&](ArrayRef<int64_t> loops) {
    SmallVector<AffineExpr> results;
    for (int64_t loop : loops) {
      bool isBroadcast = loop == Input::broadcast;
      results.push_back(isBroadcast ? getAffineConstantExpr(0)
                                    : getAffineDimExpr(loop));
      if (!isBroadcast)
        hasExtent[loop] = true;
    }
    maps.push_back(AffineMap::get(loopCount, 0, results, getContext()));
  };
  for (const Input &input : inputs) {
    operands.push_back(get(input.tensor));
    addMap(input.loops);
  }
  // Linalg takes the extent of each loop from an operand, as pooling does.
  if (llvm::is_contained(ArrayRef(hasExtent).drop_front(rank), false)) {
    operands.push_back(empty(reducedShape.getType(getI8Type()), reducedShape));
    addMap(llvm::to_vector(llvm::seq(rank, loopCount)));
  }
  addMap(llvm::to_vector(llvm::seq(rank)));
  maps.resize(operands.size() + inits.size(), maps.back());
  SmallVector iterators(rank, utils::IteratorType::parallel);
  iterators.resize(loopCount, utils::IteratorType::reduction);

  auto op = linalg::GenericOp::create(*this, inits.getTypes(), operands, inits,
                                      maps, iterators);
  InsertionGuard guard(*this);
  Block *body = createBlock(&op.getRegion());
  for (Type type : op.getOperandTypes())
    body->addArgument(getElementTypeOrSelf(type), getLoc());
  Scalars next =
      combine(wrapAll(body->getArguments().take_front(inputs.size())),
              wrapAll(body->getArguments().take_back(inits.size())));
  linalg::YieldOp::create(*this, toValues(next));
  return op.getResults();
}

Scalars Lowering::loopIndices(int64_t count, int64_t first) {
  Scalars indices;
  for (int64_t loop : llvm::seq(first, first + count))
    indices.push_back(wrap(linalg::IndexOp::create(*this, loop)));
  return indices;
}

Value Lowering::map(Type tensorType, ElementFn ofIndices,
                    const MixedShape &shape) {
  int64_t rank = cast<RankedTensorType>(tensorType).getRank();
  auto body = [&](const Scalars &, const Scalars &) {
    return Scalars{ofIndices(loopIndices(rank))};
  };
  return reduce(empty(tensorType, shape), {}, {}, body).front();
}

Value Lowering::map(Type tensorType, ArrayRef<Input> inputs,
                    ElementFn ofElements, const MixedShape &shape) {
  auto type = cast<RankedTensorType>(tensorType);
  MixedShape extents = shape;
  if (shape.empty() && !type.hasStaticShape()) {
    extents.resize(type.getRank());
    for (const Input &input : llvm::reverse(inputs))
      for (auto [dimension, loop] : llvm::enumerate(input.loops))
        if (loop != Input::broadcast)
          extents[loop] = size(input.tensor, dimension);
  }
  Value init = empty(tensorType, extents);
  auto body = [&](const Scalars &elements, const Scalars &) {
    return Scalars{ofElements(elements)};
  };
  return reduce(init, {}, inputs, body).front();
}

Value Lowering::mapElements(Type tensorType, ValueRange inputs,
                            ElementFn ofElements) {
  // A constant in the body lets the code for an element be simpler. One with
  // open sizes stays an input all the same, to say that they agree.
  bool isStatic = cast<ShapedType>(tensorType).hasStaticShape();
  auto isInlined = [&](Value input) {
    SplatElementsAttr splat;
    return isStatic && matchPattern(get(input), m_Constant(&splat));
  };
  SmallVector<Input, 3> whole;
  for (Value input : inputs)
    if (!isInlined(input))
      whole.push_back({input, llvm::to_vector(llvm::seq(rankOf(input)))});
  return map(tensorType, whole, [&](const Scalars &read) {
    Scalars elements;
    const Scalar *next = read.begin();
    for (Value input : inputs) {
      Scalar splat = isInlined(input) || !isStatic ? getSplat(input) : Scalar();
      elements.push_back(splat ? splat : *next);
      next += !isInlined(input);
    }
    return ofElements(elements);
  });
}

Values Lowering::procedure(const MixedShape &domain, ValueRange inits,
                           ProcedureFn body) {
  auto op = kernel::ProcedureOp::create(*this, domain.getStatic(),
                                        getAll(inits), domain.getOpen());
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.getBody());
  body(wrapAll(op.getIndices()), op.getOutputs());
  return op.getResults();
}

Values Lowering::tabulate(TypeRange tensorTypes,
                          function_ref<Scalars(const Scalars &)> ofIndices,
                          const MixedShape &shape) {
  Values inits = emptyAll(tensorTypes, shape);
  return procedure(sizes(inits[0]), inits,
                   [&](const Scalars &at, ValueRange outputs) {
                     writeAll(outputs, at, ofIndices(at));
                   });
}

Values Lowering::callLibrary(StringRef callee, ValueRange inputs,
                             const MixedShape &parameters, TypeRange results,
                             ValueRange openSizes) {
  Values operands = getAll(inputs);
  bool isOpen = !parameters.isKnown();
  if (isOpen)
    operands.push_back(tensor::FromElementsOp::create(
        *this,
        llvm::map_to_vector(parameters, [&](MixedSize parameter) -> Value {
          return fromIndex(index(parameter), getI64Type());
        })));
  llvm::append_range(operands, openSizes);
  auto op = kernel::LibraryCallOp::create(
      *this, llvm::map_to_vector(results, toSignless), callee, operands,
      isOpen ? Sizes() : parameters.getStatic());
  op.setParametersInInput(isOpen);
  return op.getResults();
}

Scalars Lowering::readAll(ValueRange memrefs, ArrayRef<Scalar> indices) {
  return llvm::map_to_vector<4>(
      memrefs, [&](Value memref) { return read(memref, indices); });
}

void Lowering::writeAll(ValueRange outputs, ArrayRef<Scalar> indices,
                        const Scalars &elements) {
  for (auto [output, element] : llvm::zip_equal(outputs, elements))
    write(output, indices, element);
}

} // namespace mlir::topt
