//===- Tensors.cpp - Maps, reductions, reshapes and procedures ------------===//

#include "Conversion/Lowering.h"
#include "Dialect/Kernel/KernelOps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

namespace mlir::topt {

Value Lowering::empty(Type tensorType, SizeFn sizes) {
  auto type = cast<RankedTensorType>(toSignless(tensorType));
  Values unknown;
  for (int64_t dimension : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dimension))
      unknown.push_back(sizes(dimension));
  return tensor::EmptyOp::create(*this, type, unknown);
}

Values Lowering::emptyAll(TypeRange tensorTypes) {
  return llvm::map_to_vector(tensorTypes, [&](Type t) { return empty(t); });
}

Value Lowering::fill(Type tensorType, Scalar value, SizeFn sizes) {
  return linalg::FillOp::create(*this, Value(value), empty(tensorType, sizes))
      .getResult(0);
}

Value Lowering::reshape(Value tensor, ArrayRef<int64_t> shape) {
  tensor = get(tensor);
  RankedTensorType from = typeOf(tensor), to = from.clone(shape);
  if (from == to)
    return tensor;
  if (to.getNumElements() == 0)
    return empty(to);
  if (auto groups = getReassociationIndicesForReshape(from, to)) {
    if (to.getRank() < from.getRank())
      return tensor::CollapseShapeOp::create(*this, to, tensor, *groups);
    return tensor::ExpandShapeOp::create(*this, to, tensor, *groups);
  }
  // Ends that agree stay dimensions of their own, which spares divisions.
  ArrayRef<int64_t> source = from.getShape();
  int64_t shared = std::min(from.getRank(), to.getRank()) - 1;
  int64_t leading = 0, trailing = 0;
  while (leading < shared && source[leading] == shape[leading])
    ++leading;
  while (leading + trailing < shared &&
         source.rbegin()[trailing] == shape.rbegin()[trailing])
    ++trailing;
  auto groupMiddle = [&](int64_t rank) {
    SmallVector<ReassociationIndices> groups;
    for (int64_t dimension : llvm::seq(rank)) {
      if (dimension <= leading || dimension >= rank - trailing)
        groups.emplace_back();
      groups.back().push_back(dimension);
    }
    return groups;
  };
  if (from.getRank() > leading + trailing + 1)
    tensor = tensor::CollapseShapeOp::create(*this, tensor,
                                             groupMiddle(from.getRank()));
  if (to.getRank() > leading + trailing + 1)
    tensor = tensor::ExpandShapeOp::create(*this, to, tensor,
                                           groupMiddle(to.getRank()));
  return tensor;
}

Values Lowering::castAll(TypeRange types, ValueRange tensors) {
  Values results = getAll(tensors);
  for (auto [type, result] : llvm::zip_equal(types, results))
    if (result.getType() != toSignless(type))
      result = tensor::CastOp::create(*this, toSignless(type), result);
  return results;
}

Values Lowering::reduce(ValueRange inits, ArrayRef<int64_t> reducedShape,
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
    operands.push_back(empty(RankedTensorType::get(reducedShape, getI8Type())));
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

Value Lowering::map(Type tensorType, ElementFn ofIndices, SizeFn sizes) {
  int64_t rank = cast<RankedTensorType>(tensorType).getRank();
  auto body = [&](const Scalars &, const Scalars &) {
    return Scalars{ofIndices(loopIndices(rank))};
  };
  return reduce(empty(tensorType, sizes), {}, {}, body).front();
}

Scalar Lowering::loopSize(ArrayRef<Input> inputs, int64_t loop) {
  for (const Input &input : inputs)
    for (auto [dimension, indexedBy] : llvm::enumerate(input.loops))
      if (indexedBy == loop)
        return size(input.tensor, static_cast<int64_t>(dimension));
  llvm_unreachable("no input spans the loop");
}

Value Lowering::map(Type tensorType, ArrayRef<Input> inputs,
                    ElementFn ofElements) {
  Value init =
      empty(tensorType, [&](int64_t loop) { return loopSize(inputs, loop); });
  auto body = [&](const Scalars &elements, const Scalars &) {
    return Scalars{ofElements(elements)};
  };
  return reduce(init, {}, inputs, body).front();
}

Value Lowering::mapElements(Type tensorType, ValueRange inputs,
                            ElementFn ofElements) {
  // A constant in the body lets the code for an element be simpler.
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
    for (Value input : inputs)
      elements.push_back(isInlined(input) ? getSplat(input) : *next++);
    return ofElements(elements);
  });
}

Values Lowering::procedure(ArrayRef<int64_t> domain, ValueRange inits,
                           ProcedureFn body) {
  auto op = kernel::ProcedureOp::create(*this, domain, getAll(inits));
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.getBody());
  body(wrapAll(op.getIndices()), op.getOutputs());
  return op.getResults();
}

Values Lowering::tabulate(TypeRange tensorTypes,
                          function_ref<Scalars(const Scalars &)> ofIndices) {
  Values inits = emptyAll(tensorTypes);
  return procedure(shapeOf(inits[0]), inits,
                   [&](const Scalars &at, ValueRange outputs) {
                     writeAll(outputs, at, ofIndices(at));
                   });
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
