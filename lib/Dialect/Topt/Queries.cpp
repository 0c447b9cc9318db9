//===- Queries.cpp - What rewrites and lowerings ask about an op ----------===//

#include "Dialect/Topt/Queries.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt {

bool hasKnownSizes(Operation *op, int64_t most) {
  auto isPlain = [&](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && llvm::all_of(tensor.getShape(), [&](int64_t size) {
             return size > 0 && size <= most;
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

Sizes getLongDimensions(Value value) {
  return llvm::filter_to_vector(llvm::seq(rankOf(value)), [&](int64_t d) {
    return shapeOf(value)[d] != 1;
  });
}

bool onlyReshapes(Operation *op) {
  if (!isRearrangement(op) || !typeOf(op->getOperand(0)).hasStaticShape())
    return false;
  if (auto transpose = dyn_cast<TransposeOp>(op))
    return llvm::is_sorted(
        entriesAt(transpose.getPermutation(), getLongDimensions(transpose)));
  if (auto broadcast = dyn_cast<BroadcastOp>(op))
    return countOf(broadcast) == countOf(broadcast.getOperand()) &&
           llvm::is_sorted(
               entriesAt(broadcast.getDimensions(),
                         getLongDimensions(broadcast.getOperand())));
  return true;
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
    factor.places.assign(rankOf(factor.value), -1);
    for (auto [place, dimension] : llvm::enumerate(factor.batching))
      factor.places[dimension] = static_cast<int64_t>(place);
    for (int64_t dimension : factor.getFreeDimensions())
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

int64_t Factor::countTerms() const {
  return ShapedType::getNumElements(entriesAt(shapeOf(value), contracting));
}

Operation *getPlainOp(Region &combiner, unsigned result) {
  OperandRange yielded = combiner.front().getTerminator()->getOperands();
  Operation *op = yielded[result].getDefiningOp();
  if (!op || op->getNumOperands() != 2)
    return nullptr;
  auto takes = [&](unsigned argument) {
    return llvm::is_contained(op->getOperands(),
                              combiner.getArgument(argument));
  };
  return takes(result) && takes(yielded.size() + result) ? op : nullptr;
}

Operation *getCombiningOp(ReduceOp op) {
  return op.getNumResults() == 1 ? getPlainOp(op.getCombiner()) : nullptr;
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

bool holds(Comparison direction, std::partial_ordering order) {
  switch (direction) {
  case Comparison::EQ:
    return order == 0;
  case Comparison::NE:
    return order != 0;
  case Comparison::LT:
    return order < 0;
  case Comparison::LE:
    return order <= 0;
  case Comparison::GT:
    return order > 0;
  case Comparison::GE:
    return order >= 0;
  }
  llvm_unreachable("unknown comparison");
}

Type getArithmeticType(Type element) {
  if (isa<FloatType>(element) && element.getIntOrFloatBitWidth() < 32)
    return Float32Type::get(element.getContext());
  return element;
}

std::optional<OperandRange> getGivenSizes(Operation *op) {
  return TypeSwitch<Operation *, std::optional<OperandRange>>(op)
      .Case<CustomCallOp, DynamicBroadcastOp, DynamicGatherOp, DynamicIotaOp,
            DynamicReshapeOp, DynamicRngBitGeneratorOp, SizedSliceOp>(
          [](auto typed) { return typed.getSizes(); })
      .Default(std::nullopt);
}

Value getGivenSize(OpResult result, int64_t dimension) {
  Operation *op = result.getOwner();
  std::optional<OperandRange> sizes = getGivenSizes(op);
  if (!sizes)
    return {};
  ValueRange earlier = op->getResults().take_front(result.getResultNumber());
  return (*sizes)[countUnknownSizes(earlier.getTypes()) +
                  typeOf(result).getDynamicDimIndex(dimension)];
}

std::optional<Dimension> findSameSize(OpResult result, int64_t d) {
  using Found = std::optional<Dimension>;
  Operation *op = result.getOwner();
  auto ofFirst = [&](int64_t dimension, bool holds = true) -> Found {
    if (!holds)
      return std::nullopt;
    return Dimension{op->getOperand(0), dimension};
  };
  if (op->hasTrait<Elementwise>())
    return ofFirst(d);
  bool isLast = d == rankOf(result) - 1;

  return TypeSwitch<Operation *, Found>(op)
      .Case<BandPartOp, CholeskyOp, DynamicUpdateSliceOp, ReverseOp,
            RngBitGeneratorOp, ScanOp, ScatterOp, SelectAndScatterOp, SortOp>(
          [&](Operation *) { return ofFirst(d); })
      .Case([&](BitcastOp bitcast) {
        return ofFirst(d, d < rankOf(bitcast.getOperand()));
      })
      .Case<FftOp, TopKOp>([&](Operation *) { return ofFirst(d, !isLast); })
      .Case<OptimizationBarrierOp, WhileOp>([&](Operation *) {
        return Dimension{op->getOperand(result.getResultNumber()), d};
      })
      .Case<TriangularSolveOp, TridiagonalSolveOp>(
          [&](Operation *) { return Dimension{op->getOperands().back(), d}; })
      .Case([&](LuOp lu) {
        return ofFirst(d, result != lu.getPivots() || !isLast);
      })
      .Case([&](ConcatenateOp join) {
        return ofFirst(d, d != join.getDimension());
      })
      .Case([&](TransposeOp transpose) {
        return ofFirst(transpose.getPermutation()[d]);
      })
      .Case([&](ReduceOp reduce) {
        return ofFirst(otherDimensions(rankOf(op->getOperand(0)),
                                       reduce.getDimensions())[d]);
      })
      .Case([&](ReduceWindowOp reduce) {
        return ofFirst(d, reduce.getWindowStrides()[d] == 1 &&
                              reduce.getBaseDilations()[d] == 1 &&
                              reduce.getWindowDilations()[d] == 1 &&
                              reduce.getPaddingLow()[d] +
                                      reduce.getPaddingHigh()[d] ==
                                  reduce.getWindowDimensions()[d] - 1);
      })
      .Case([&](ConvolutionOp convolution) -> Found {
        int64_t role = positionIn(convolution.getOutputDimensions(), d);
        if (role == 1)
          return Dimension{convolution.getRhs(),
                           convolution.getKernelDimensions()[0]};
        return ofFirst(convolution.getInputDimensions()[0],
                       role == 0 && convolution.getBatchGroupCount() == 1);
      })
      .Case([&](DotGeneralOp dot) {
        auto [lhs, rhs] = Factor::of(dot);
        const Factor &factor = llvm::is_contained(lhs.places, d) ? lhs : rhs;
        return Dimension{factor.value, positionIn(factor.places, d)};
      })
      .Case([&](GatherOp gather) -> Found {
        if (llvm::is_contained(gather.getOffsetDims(), d))
          return std::nullopt;
        int64_t batch = positionIn(
            otherDimensions(rankOf(gather), gather.getOffsetDims()), d);
        return Dimension{gather.getStartIndices(),
                         batch + (batch >= gather.getIndexVectorDim())};
      })
      .Default(std::nullopt);
}

} // namespace mlir::topt
