//===- Ops.cpp - From tm_tensor to topt -----------------------------------===//

#include "Import/Torch/Ops.h"

#include "Import/RaiseScalarOps.h"
#include "Import/Torch/TmTensor.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Tensor/Utils/Utils.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/IR/Matchers.h"

namespace mlir::topt::tm_tensor {

using Results = SmallVector<Value>;

/// The region's block, if it takes two elements of each of `tensors` and yields
/// one value.
static Block *getBody(const Source &source, ValueRange tensors) {
  SmallVector<Type> types;
  for (Value tensor : tensors)
    types.append(2, elementOf(tensor));
  if (source.op->getNumRegions() == 1 && source.op->getRegion(0).hasOneBlock())
    if (Block &body = source.op->getRegion(0).front();
        !body.empty() && body.back().getName().stripDialect() == "yield" &&
        body.back().getNumOperands() == 1 &&
        llvm::equal(body.getArgumentTypes(), types))
      return &body;
  source.refuse() << "needs a region that takes (" << TypeRange(types)
                  << ") and yields one value";
  return nullptr;
}

static std::optional<int64_t> getDimension(const Source &source, Value tensor) {
  auto given = source.op->getAttrOfType<IntegerAttr>("dimension");
  if (given && given.getValue().ult(rankOf(tensor)))
    return given.getValue().getZExtValue();
  source.refuse() << "needs a dimension below " << rankOf(tensor);
  return std::nullopt;
}

static Value makeScalar(TensorBuilder &t, TypedAttr element) {
  RankedTensorType type = scalarOf(element.getType());
  return ConstantOp::create(t.b, t.loc, type,
                            DenseElementsAttr::get(type, element));
}

/// Has `combiner` compute what `body` does, with its arguments in that order or
/// `swapped`.
static LogicalResult raiseBody(TensorBuilder &t, const Source &source,
                               Block &body, Region &combiner,
                               bool swapped = false) {
  Operation *unknown = nullptr;
  Type scalar = scalarOf(body.getArgument(0).getType());
  t.fill(combiner, {scalar, scalar}, [&](ValueRange arguments) -> Results {
    IRMapping raised;
    raised.map(body.getArgument(swapped), arguments[0]);
    raised.map(body.getArgument(!swapped), arguments[1]);
    for (Operation &op : body) {
      Results operands;
      for (Value operand : op.getOperands()) {
        TypedAttr constant;
        bool isConstant = matchPattern(operand, m_Constant(&constant)) &&
                          isa<IntegerAttr, FloatAttr>(constant);
        operands.push_back(isConstant ? makeScalar(t, constant)
                                      : raised.lookupOrNull(operand));
      }
      bool areKnown = !llvm::is_contained(operands, Value());
      if (areKnown && &op == &body.back())
        return operands;
      if (op.hasTrait<OpTrait::ConstantLike>())
        continue;
      Value result =
          areKnown ? upstream::raiseScalarOp(t, &op, operands) : nullptr;
      if (!result) {
        unknown = &op;
        break;
      }
      raised.map(op.getResult(0), result);
    }
    return {};
  });
  if (unknown)
    return source.refuse() << "cannot combine elements with '"
                           << unknown->getName() << "'";
  return success();
}

static Results importScan(TensorBuilder &t, const Source &source) {
  Value input = source.ins.front();
  Block *body = getBody(source, input);
  std::optional<int64_t> d = body ? getDimension(source, input) : std::nullopt;
  if (!d)
    return {};
  // `topt.scan` starts from a value, where this starts from the first element.
  std::optional<TypedAttr> neutral;
  if (Operation &step = body->front();
      body->getOperations().size() == 2 &&
      isa<arith::ArithDialect>(step.getDialect()) &&
      step.getNumResults() == 1 &&
      body->back().getOperand(0) == step.getResult(0) &&
      step.getNumOperands() == 2 &&
      std::ranges::is_permutation(Results(step.getOperands()),
                                  Results(ValueRange(body->getArguments()))))
    neutral = arith::getNeutralElement(&step);
  if (!neutral || !*neutral ||
      source.op->getAttr("inclusive") != t.b.getBoolAttr(true)) {
    source.refuse() << "must be an inclusive sum, product, maximum or minimum";
    return {};
  }
  Value init = makeScalar(t, *neutral);
  auto scan = ScanOp::create(t.b, t.loc, source.outs[0].getType(), input, init,
                             *d, /*reverse=*/false);
  auto total = ReduceOp::create(t.b, t.loc, source.outs[1].getType(), input,
                                init, ArrayRef(*d));
  if (failed(raiseBody(t, source, *body, scan.getCombiner())) ||
      failed(raiseBody(t, source, *body, total.getCombiner())))
    return {};
  return {scan.getResult(0), total.getResult(0)};
}

static Results importScatter(TensorBuilder &t, const Source &source) {
  Value updates = source.ins[0], original = source.outs.front();
  Block *body = getBody(source, original);
  if (!body)
    return {};
  auto map = source.op->getAttrOfType<DenseI64ArrayAttr>("dimension_map");
  int64_t inserted = rankOf(original) - (rankOf(updates) - 1);
  if (!map || rankOf(updates) == 0 || inserted < 0) {
    source.refuse() << "needs a dimension_map, and a list of updates whose "
                       "rank is at most that of the result";
    return {};
  }
  Integers none;
  auto scatter = ScatterOp::create(
      t.b, t.loc, original.getType(), original, source.ins[1], updates,
      sequence(1, rankOf(updates)), sequence(0, inserted), none, none,
      map.asArrayRef(), /*index_vector_dim=*/1);
  if (failed(
          raiseBody(t, source, *body, scatter.getCombiner(), /*swapped=*/true)))
    return {};
  return scatter.getResults();
}

/// Whether `body` puts its first operand in descending order, or ascending.
static std::optional<bool> isDescending(Block &body) {
  Operation *test = body.back().getOperand(0).getDefiningOp();
  if (!test ||
      !llvm::equal(test->getOperands(), body.getArguments().take_front(2)))
    return std::nullopt;
  StringRef predicate;
  if (auto floats = dyn_cast<arith::CmpFOp>(test))
    predicate = stringifyEnum(floats.getPredicate());
  if (auto integers = dyn_cast<arith::CmpIOp>(test))
    predicate = stringifyEnum(integers.getPredicate());
  if (llvm::is_contained<StringRef>({"ogt", "oge", "sgt", "sge"}, predicate))
    return true;
  if (llvm::is_contained<StringRef>({"olt", "ole", "slt", "sle"}, predicate))
    return false;
  return std::nullopt;
}

/// Stable, and in PyTorch's order: zeros are equal, and NaN is the largest.
static Results sortByFirst(TensorBuilder &t, const Source &source,
                           ValueRange tensors, ValueRange compared) {
  Block *body = getBody(source, compared);
  std::optional<int64_t> d =
      body ? getDimension(source, tensors.front()) : std::nullopt;
  if (!d)
    return {};
  std::optional<bool> descends = isDescending(*body);
  if (!descends || elementOf(tensors.front()).isInteger(1)) {
    source.refuse() << "must order floats or signed integers by one comparison";
    return {};
  }
  auto getKey = [&](Value x) {
    if (!isa<FloatType>(elementOf(x)))
      return x;
    Value zero = t.splatLike(x, 0), nan = t.splatLike(x, NAN);
    Value number = t.select(t.compare(Comparison::EQ, x, zero), zero, x);
    return t.select(t.compare(Comparison::NE, x, x), nan, number);
  };
  auto sort = SortOp::create(t.b, t.loc, tensors.getTypes(), tensors, *d,
                             /*is_stable=*/true);
  SmallVector<Type> scalars;
  for (Value tensor : tensors)
    scalars.append(2, scalarOf(elementOf(tensor)));
  t.fill(sort.getComparator(), scalars, [&](ValueRange pairs) -> Results {
    Value lhs = getKey(pairs[0]), rhs = getKey(pairs[1]);
    return {CompareOp::create(t.b, t.loc, scalarOf(t.b.getI1Type()),
                              *descends ? Comparison::GT : Comparison::LT, lhs,
                              rhs, isa<FloatType>(elementOf(lhs)))};
  });
  return sort.getResults();
}

static Results importSort(TensorBuilder &t, const Source &source) {
  return sortByFirst(t, source, source.outs, source.outs);
}

/// The `outs` are the best so far, so they take part.
static Results importTopK(TensorBuilder &t, const Source &source) {
  Value values = source.ins.front();
  std::optional<int64_t> d = getDimension(source, values);
  Type index = elementOf(source.outs[1]);
  if (!d)
    return {};
  if (!index.isSignlessInteger() ||
      llvm::any_of(source.op->getOperands(), [&](Value operand) {
        return rankOf(operand) != rankOf(values);
      })) {
    source.refuse() << "needs operands of one rank, and integers as indices";
    return {};
  }
  ImplicitLocOpBuilder b(t.loc, t.b);
  Results candidates(source.ins);
  if (candidates.size() == 1)
    candidates.push_back(tensor::GenerateOp::create(
        b, typeOf(values).clone(index),
        tensor::createDynamicDimValues(b, t.loc, values),
        [&](OpBuilder &inner, Location loc, ValueRange at) {
          tensor::YieldOp::create(
              inner, loc,
              arith::IndexCastOp::create(inner, loc, index, at[*d]));
        }));
  for (auto [all, best] : llvm::zip_equal(candidates, source.outs)) {
    Integers shape(shapeOf(all));
    shape[*d] = (SaturatedInteger::wrap(shape[*d]) +
                 SaturatedInteger::wrap(shapeOf(best)[*d]))
                    .asInteger();
    all = ConcatenateOp::create(b, typeOf(all).clone(shape),
                                ValueRange{all, best}, *d);
  }
  Results sorted = sortByFirst(t, source, candidates, values);
  SmallVector<OpFoldResult> zeros(rankOf(values), b.getIndexAttr(0)),
      ones(zeros.size(), b.getIndexAttr(1));
  for (auto [all, best] : llvm::zip(sorted, source.outs))
    all = tensor::ExtractSliceOp::create(b, typeOf(best), all, zeros,
                                         tensor::getMixedSizes(b, t.loc, best),
                                         ones);
  return sorted;
}

namespace {
struct Kind {
  StringLiteral name;
  Results (*import)(TensorBuilder &, const Source &);
  size_t leastIns, mostIns;
  /// 0 for any number.
  size_t outs;
};
} // namespace

static constexpr Kind kKinds[] = {{"attention", importAttention, 3, 4, 1},
                                  {"scan", importScan, 1, 1, 2},
                                  {"scatter", importScatter, 2, 2, 1},
                                  {"sort", importSort, 0, 0, 0},
                                  {"topk", importTopK, 1, 2, 2}};

static LogicalResult importOp(Operation *op) {
  size_t count = std::min(op->getNumResults(), op->getNumOperands());
  Source source{op, op->getOperands().drop_back(count),
                op->getOperands().take_back(count)};
  const Kind *kind = llvm::find_if(kKinds, [&](const Kind &known) {
    return known.name == op->getName().stripDialect();
  });
  if (kind == std::end(kKinds))
    return source.refuse() << "is not supported";
  if (count == 0 || (kind->outs != 0 && count != kind->outs) ||
      source.ins.size() < kind->leastIns || source.ins.size() > kind->mostIns ||
      !llvm::equal(source.outs.getTypes(), op->getResultTypes()))
    return source.refuse() << "has the wrong number of operands, or results "
                              "unlike its outs";
  for (Type type : op->getOperandTypes())
    if (!isTensorOf(type, AnyKind))
      return source.refuse()
             << "uses the type " << type << ", which is not supported";
  for (NamedAttribute attribute : op->getAttrDictionary())
    if (!llvm::is_contained<StringRef>({"dimension", "dimension_map",
                                        "inclusive", "operandSegmentSizes",
                                        "unique_indices"},
                                       attribute.getName()))
      return source.refuse()
             << "has the unknown attribute " << attribute.getName();

  IRRewriter rewriter(op);
  TensorBuilder t(rewriter, op->getLoc());
  Results results = kind->import(t, source);
  if (results.empty())
    return failure();
  rewriter.replaceOp(op, results);
  return success();
}

LogicalResult import(ModuleOp module) {
  Dialect *dialect = module.getContext()->getLoadedDialect(kDialect);
  if (!dialect)
    return success();
  auto visit = [&](Operation *op) {
    if (op->getDialect() != dialect || op->isRegistered())
      return WalkResult::advance();
    return succeeded(importOp(op)) ? WalkResult::skip()
                                   : WalkResult::interrupt();
  };
  return failure(module.walk<WalkOrder::PreOrder>(visit).wasInterrupted());
}

} // namespace mlir::topt::tm_tensor
