//===- SizeForms.cpp - Which open sizes are equal -------------------------===//

#include "Dialect/Topt/SizeForms.h"

#include "Dialect/Topt/Constants.h"

#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/Support/SaveAndRestore.h"

namespace mlir::topt {

/// Bounds the recursion. What lies deeper gets a symbol.
static constexpr unsigned kMostFormDepth = 200;

static WhileOp getLoopOf(BlockArgument carry) {
  return dyn_cast_if_present<WhileOp>(carry.getOwner()->getParentOp());
}

Value getFixedCarry(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  WhileOp loop =
      argument ? getLoopOf(argument) : value.getDefiningOp<WhileOp>();
  if (!loop)
    return {};
  unsigned carry = argument ? argument.getArgNumber()
                            : cast<OpResult>(value).getResultNumber();
  Block &body = loop.getBody().front();
  return body.back().getOperand(carry) == body.getArgument(carry)
             ? loop.getInits()[carry]
             : Value();
}

AffineExpr SizeForms::simplify(AffineExpr expression) const {
  return simplifyAffineExpr(expression.replace(solved), 0, numSymbols);
}

void SizeForms::learn(Operation *op) {
  auto assertion = dyn_cast<ShapeAssertionOp>(op);
  if (!assertion || !isa<FunctionOpInterface>(op->getParentOp()))
    return;
  auto test = assertion.getCondition().getDefiningOp<CompareOp>();
  if (!test || test.getDirection() != Comparison::EQ ||
      !elementOf(test.getLhs()).isSignlessInteger(64))
    return;
  AffineExpr lhs = valueOf(test.getLhs());
  AffineExpr zero = simplify(lhs - valueOf(test.getRhs()));
  for (unsigned position : llvm::reverse(llvm::seq(numSymbols))) {
    if (!zero.isFunctionOfSymbol(position))
      continue;
    AffineExpr symbol = getAffineSymbolExpr(position, context);
    for (AffineExpr rest : {simplify(symbol - zero), simplify(symbol + zero)}) {
      if (rest.isFunctionOfSymbol(position))
        continue;
      for (AffineExpr &known : llvm::make_second_range(solved))
        known = known.replace(symbol, rest);
      solved[symbol] = rest;
      return;
    }
  }
}

/// The dimension that one of `tensor` is a copy of.
static std::optional<Dimension> findOrigin(Value tensor, int64_t dimension) {
  if (auto result = dyn_cast<OpResult>(tensor))
    return findSameSize(result, dimension);
  auto carry = cast<BlockArgument>(tensor);
  if (WhileOp loop = getLoopOf(carry))
    return Dimension{loop.getInits()[carry.getArgNumber()], dimension};
  return std::nullopt;
}

AffineExpr SizeForms::sizeOf(Value tensor, int64_t dimension) {
  // Copies are followed by a loop, since a whole program may be one chain.
  SmallVector<Dimension> copies;
  AffineExpr form;
  for (Dimension at{tensor, dimension}; !form;) {
    if (int64_t size = shapeOf(at.first)[at.second];
        ShapedType::isStatic(size)) {
      form = getAffineConstantExpr(size, context);
    } else if (form = sizes.lookup(at); !form) {
      copies.push_back(at);
      if (std::optional<Dimension> origin = findOrigin(at.first, at.second))
        at = *origin;
      else
        form = findSize(at.first, at.second);
    }
  }
  for (Dimension copy : copies)
    sizes[copy] = form;
  return simplify(form);
}

SmallVector<AffineExpr> SizeForms::sizesOf(Value tensor) {
  return llvm::map_to_vector(llvm::seq(rankOf(tensor)),
                             [&](int64_t d) { return sizeOf(tensor, d); });
}

AffineExpr SizeForms::findSize(Value tensor, int64_t d) {
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Operation *op = tensor.getDefiningOp();
  if (!op || depth > kMostFormDepth)
    return makeSymbol();
  if (Value given = getGivenSize(cast<OpResult>(tensor), d))
    return valueOf(given);
  if (isa<ConcatenateOp>(op)) {
    AffineExpr total = getAffineConstantExpr(0, context);
    for (Value input : op->getOperands())
      total = total + sizeOf(input, d);
    return total;
  }
  if (auto pad = dyn_cast<PadOp>(op); pad && pad.getInterior()[d] == 0)
    return sizeOf(pad.getOperand(), d) + pad.getLow()[d] + pad.getHigh()[d];
  if (auto pad = dyn_cast<DynamicPadOp>(op);
      pad && getSplatInteger(pad.getInterior()[d]) == 0) {
    AffineExpr total = sizeOf(pad.getOperand(), d);
    for (Value edge : {pad.getLow()[d], pad.getHigh()[d]})
      total = total + valueOf(edge);
    return total;
  }
  return makeSymbol();
}

AffineExpr SizeForms::valueOf(Value scalar) {
  if (std::optional<int64_t> known = getSplatInteger(scalar))
    return getAffineConstantExpr(*known, context);
  AffineExpr form = values.lookup(scalar);
  if (!form) {
    form = findValue(scalar);
    values[scalar] = form;
  }
  return simplify(form);
}

AffineExpr SizeForms::findValue(Value scalar) {
  llvm::SaveAndRestore deeper(depth, depth + 1);
  Operation *op = scalar.getDefiningOp();
  if (!op || depth > kMostFormDepth)
    return makeSymbol();
  if (auto size = dyn_cast<DimensionSizeOp>(op))
    return sizeOf(size.getOperand(), size.getDimension());
  // Narrower integers would wrap around.
  auto isExact = [](Value value) {
    return elementOf(value).isSignlessInteger(64) ||
           elementOf(value).isInteger(1);
  };
  if (!isElementwise(op) || !isExact(scalar) ||
      !llvm::all_of(op->getOperands(), isExact))
    return makeSymbol();

  SmallVector<AffineExpr, 3> x;
  for (Value operand : op->getOperands())
    x.push_back(valueOf(operand));
  if (!elementOf(scalar).isInteger(1)) {
    if (isa<AddOp, SubOp>(op))
      return isa<AddOp>(op) ? x[0] + x[1] : x[0] - x[1];
    if (isa<MulOp>(op) && llvm::any_of(x, llvm::IsaPred<AffineConstantExpr>))
      return x[0] * x[1];
  }
  SmallVector<const void *> key;
  for (AffineExpr operand : x)
    key.push_back(operand.getAsOpaquePointer());
  if (op->hasTrait<OpTrait::IsCommutative>())
    llvm::sort(key);
  key.append({op->getName().getAsOpaquePointer(),
              op->getAttrDictionary().getAsOpaquePointer(),
              scalar.getType().getAsOpaquePointer()});
  AffineExpr &symbol = opaque[key];
  return symbol ? symbol : symbol = makeSymbol();
}

} // namespace mlir::topt
