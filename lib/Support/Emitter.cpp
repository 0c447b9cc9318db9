//===- Emitter.cpp - Memory accesses, loops and branches ------------------===//

#include "Support/Emitter.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::topt;

Scalars Emitter::wrapAll(ValueRange values) {
  return llvm::map_to_vector<4>(values,
                                [&](Value value) { return wrap(value); });
}

Scalar Emitter::read(Value array, ArrayRef<Scalar> indices) {
  if (isa<MemRefType>(array.getType()))
    return wrap(memref::LoadOp::create(*this, array, toValues(indices)));
  return wrap(tensor::ExtractOp::create(*this, array, toValues(indices)));
}

void Emitter::write(Value memref, ArrayRef<Scalar> indices, Term value) {
  Type element = cast<MemRefType>(memref.getType()).getElementType();
  memref::StoreOp::create(*this, constant(element, value), memref,
                          toValues(indices));
}

Value Emitter::scratch(ArrayRef<int64_t> shape, Type elementType) {
  return memref::AllocaOp::create(*this, MemRefType::get(shape, elementType));
}

void Emitter::loop(Term begin, Term end, function_ref<void(Scalar)> body,
                   int64_t step) {
  auto carryNothing = [&](Scalar i, const Scalars &) {
    body(i);
    return Scalars();
  };
  foldAll(begin, end, {}, carryNothing, step);
}

void Emitter::loopNest(ArrayRef<int64_t> shape,
                       function_ref<void(const Scalars &)> body) {
  Scalars indices;
  std::function<void()> descend = [&] {
    if (indices.size() == shape.size())
      return body(indices);
    loop(0, shape[indices.size()], [&](Scalar i) {
      indices.push_back(i);
      descend();
      indices.pop_back();
    });
  };
  descend();
}

Scalars Emitter::foldAll(Term begin, Term end, const Scalars &initial,
                         function_ref<Scalars(Scalar, const Scalars &)> body,
                         int64_t step) {
  Scalar first = index(begin), limit = index(end);
  std::optional<int64_t> knownFirst = getConstantIntValue(Value(first));
  std::optional<int64_t> knownLimit = getConstantIntValue(Value(limit));
  if (knownFirst && knownLimit && *knownLimit - *knownFirst <= step)
    return *knownLimit > *knownFirst ? body(first, initial) : initial;

  auto op =
      scf::ForOp::create(*this, first, limit, index(step), toValues(initial),
                         [](OpBuilder &, Location, Value, ValueRange) {});
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.getBody());
  Scalars next =
      body(wrap(op.getInductionVar()), wrapAll(op.getRegionIterArgs()));
  scf::YieldOp::create(*this, toValues(next));
  return wrapAll(op.getResults());
}

Scalar Emitter::fold(Term begin, Term end, Scalar initial,
                     function_ref<Scalar(Scalar, Scalar)> body) {
  return foldAll(begin, end, {initial}, [&](Scalar i, const Scalars &carried) {
    return Scalars{body(i, carried[0])};
  })[0];
}

Scalars Emitter::loopWhile(const Scalars &initial,
                           function_ref<Scalar(const Scalars &)> condition,
                           function_ref<Scalars(const Scalars &)> body) {
  SmallVector<Value> operands = toValues(initial);
  SmallVector<Type> types(ValueRange(operands).getTypes());
  SmallVector<Location> locations(types.size(), getLoc());
  auto op = scf::WhileOp::create(*this, types, operands);
  InsertionGuard guard(*this);
  ValueRange tested =
      createBlock(&op.getBefore(), {}, types, locations)->getArguments();
  scf::ConditionOp::create(*this, condition(wrapAll(tested)), tested);
  ValueRange carried =
      createBlock(&op.getAfter(), {}, types, locations)->getArguments();
  scf::YieldOp::create(*this, toValues(body(wrapAll(carried))));
  return wrapAll(op.getResults());
}

void Emitter::when(Scalar condition, function_ref<void()> body) {
  if (matchPattern(Value(condition), m_Zero()))
    return;
  if (matchPattern(Value(condition), m_One()))
    return body();
  auto op = scf::IfOp::create(*this, condition, /*withElseRegion=*/false);
  InsertionGuard guard(*this);
  setInsertionPointToStart(op.thenBlock());
  body();
}

Scalars Emitter::chooseAll(Scalar condition, function_ref<Scalars()> onTrue,
                           function_ref<Scalars()> onFalse) {
  if (matchPattern(Value(condition), m_Zero()))
    return onFalse();
  if (matchPattern(Value(condition), m_One()))
    return onTrue();

  // The result types are known only once a side has been emitted.
  OperationState state(getLoc(), scf::IfOp::getOperationName());
  state.addOperands(condition);
  for (function_ref<Scalars()> side : {onTrue, onFalse}) {
    InsertionGuard guard(*this);
    createBlock(state.addRegion());
    auto yield = scf::YieldOp::create(*this, toValues(side()));
    state.types = llvm::to_vector<4>(yield.getOperandTypes());
  }
  return wrapAll(OpBuilder::create(state)->getResults());
}

Scalar Emitter::choose(Scalar condition, function_ref<Scalar()> onTrue,
                       function_ref<Scalar()> onFalse) {
  return chooseAll(
      condition, [&] { return Scalars{onTrue()}; },
      [&] { return Scalars{onFalse()}; })[0];
}
