//===- Dimensions.cpp - Where an op puts the dimensions of its operands ---===//

#include "Structure/Analysis/Dimensions.h"

#include "Dialect/Roundings.h"

namespace mlir::topt::structure {

bool hasPlainShapes(Operation *op) {
  auto isPlain = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && llvm::all_of(tensor.getShape(), [](int64_t size) {
             return size > 0 && size <= kMostSide;
           });
  };
  return llvm::all_of(op->getOperandTypes(), isPlain) &&
         llvm::all_of(op->getResultTypes(), isPlain);
}

Sizes withSize(ArrayRef<int64_t> shape, int64_t dimension, int64_t size) {
  Sizes result(shape);
  result[dimension] = size;
  return result;
}

std::optional<int64_t> toOperandDimension(Operation *op, int64_t dimension) {
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return transpose.getPermutation()[dimension];
  ArrayRef<int64_t> from = shapeOf(op->getOperand(0));
  ArrayRef<int64_t> to = shapeOf(op->getResult(0));
  auto broadcast = dyn_cast<BroadcastOp>(op);
  for (auto [source, size] : llvm::enumerate(from))
    if (size == to[dimension] &&
        (broadcast ? broadcast.getDimensions()[source] == dimension
                   : ShapedType::getNumElements(from.take_front(source)) ==
                         ShapedType::getNumElements(to.take_front(dimension))))
      return source;
  return std::nullopt;
}

std::optional<int64_t> toResultDimension(Operation *op, int64_t dimension) {
  for (int64_t candidate : llvm::seq(rankOf(op->getResult(0))))
    if (toOperandDimension(op, candidate) == dimension)
      return candidate;
  return std::nullopt;
}

bool scattersIntoMatrices(ScatterOp op) {
  ArrayRef<int64_t> both = op.getScatterDimsToOperandDims();
  return op.getNumResults() == 1 && both.size() == 2 &&
         rankOf(op.getScatterIndices()) == 2 && op.getIndexVectorDim() == 1 &&
         op.getInputBatchingDims().empty() &&
         op.getInsertedWindowDims() == both;
}

std::array<Factor, 2> Factor::of(DotGeneralOp op) {
  std::array<Factor, 2> factors{
      Factor{op.getLhs(), Sizes(op.getLhsBatchingDimensions()),
             Sizes(op.getLhsContractingDimensions())},
      Factor{op.getRhs(), Sizes(op.getRhsBatchingDimensions()),
             Sizes(op.getRhsContractingDimensions())}};
  int64_t next = std::ssize(factors[0].batching);
  for (Factor &factor : factors) {
    int64_t rank = rankOf(factor.value);
    factor.places.assign(rank, -1);
    for (auto [place, dimension] : llvm::enumerate(factor.batching))
      factor.places[dimension] = static_cast<int64_t>(place);
    for (int64_t dimension :
         otherDimensions(rank, factor.batching, factor.contracting))
      factor.places[dimension] = next++;
  }
  return factors;
}

std::optional<int64_t> Factor::findFree(int64_t place) const {
  int64_t dimension = positionIn(places, place);
  if (dimension == std::ssize(places) || !isFree(dimension))
    return std::nullopt;
  return dimension;
}

Sizes Factor::getFreePlaces() const {
  return entriesAt(places,
                   otherDimensions(std::ssize(places), batching, contracting));
}

int64_t Factor::countTerms() const {
  return ShapedType::getNumElements(entriesAt(shapeOf(value), contracting));
}

DotGeneralOp findProduct(Value x, int64_t row, int64_t column) {
  constexpr size_t kMostOps = 128;
  SetVector<std::tuple<Value, int64_t, int64_t>> reached;
  reached.insert({x, row, column});
  for (size_t next = 0; next < std::min(reached.size(), kMostOps); ++next) {
    std::tie(x, row, column) = reached[next];
    Operation *op = x.getDefiningOp();
    if (!op || !hasPlainShapes(op))
      continue;
    if (auto product = dyn_cast<DotGeneralOp>(op)) {
      auto [lhs, rhs] = Factor::of(product);
      if (lhs.findFree(std::min(row, column)) &&
          rhs.findFree(std::max(row, column)))
        return product;
    } else if (isRearrangement(op)) {
      std::optional<int64_t> first = toOperandDimension(op, row);
      std::optional<int64_t> second = toOperandDimension(op, column);
      if (first && second)
        reached.insert({op->getOperand(0), *first, *second});
    } else if (isElementwise(op)) {
      for (Value operand : op->getOperands())
        if (rankOf(operand) != 0)
          reached.insert({operand, row, column});
    }
  }
  return {};
}

View View::of(Value x, int64_t row, int64_t column, bool putsRowLast) {
  View view;
  for (int64_t d : otherDimensions(rankOf(x), column))
    if (shapeOf(x)[d] != 1 && !(putsRowLast && d == row))
      view.dimensions.push_back(d);
  if (putsRowLast)
    view.dimensions.push_back(row);
  view.rowPosition = positionIn(view.dimensions, row);
  view.dimensions.push_back(column);
  view.sizes = entriesAt(shapeOf(x), view.dimensions);
  return view;
}

std::optional<View> View::ofOperand(Operation *op) const {
  View inner = *this;
  bool regroups = false;
  for (int64_t &dimension : inner.dimensions) {
    if (dimension < 0)
      continue;
    dimension = toOperandDimension(op, dimension).value_or(-1);
    regroups |= dimension < 0 && isa<ReshapeOp>(op);
  }
  if (!regroups)
    return inner;
  // The batch keeps the order of its matrices.
  if (!inner.isOfMatrices() ||
      *this != of(op->getResult(0), getRow(), getColumn(),
                  /*putsRowLast=*/true))
    return std::nullopt;
  return of(op->getOperand(0), inner.getRow(), inner.getColumn(),
            /*putsRowLast=*/true);
}

bool canSumInOrder(DotGeneralOp op) {
  // A GPU takes all the terms in one accumulator.
  constexpr int64_t kMostTerms = 1 << 16;
  int64_t terms = Factor::of(op)[0].countTerms();
  if (isa<IntegerType>(elementOf(op)))
    return true;
  // Blocks are alike only along one loop, and a complex product has two.
  if (isa<ComplexType>(elementOf(op)))
    return 2 * terms <= kSumBlock;
  return terms <= (op.getLhsContractingDimensions().size() == 1 ? kMostTerms
                                                                : kSumBlock);
}

Operation *getCombiningOp(ReduceOp op) {
  Block &body = op.getCombiner().front();
  Operation *step = &body.front();
  bool isOneStep = op.getNumResults() == 1 && llvm::hasNItems(body, 2) &&
                   step->getNumOperands() == 2 &&
                   body.back().getOperand(0) == step->getResult(0) &&
                   llvm::all_of(body.getArguments(), [&](Value x) {
                     return llvm::is_contained(step->getOperands(), x);
                   });
  return isOneStep && elementOf(op.getInputs()[0]) == elementOf(op.getResult(0))
             ? step
             : nullptr;
}

std::optional<Combine> getCombine(ReduceOp op) {
  Operation *step = getCombiningOp(op);
  Type type = elementOf(op.getResult(0));
  if (isa_and_present<AddOp>(step))
    return Combine::Add;
  if (!step || isa<ComplexType>(type))
    return std::nullopt;
  if (isa<MaxOp>(step) || (type.isInteger(1) && isa<OrOp>(step)))
    return Combine::Max;
  if (isa<MinOp>(step) || (type.isInteger(1) && isa<AndOp>(step)))
    return Combine::Min;
  return std::nullopt;
}

} // namespace mlir::topt::structure
