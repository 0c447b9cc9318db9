//===- OpMaker.cpp - Any topt op, from its description --------------------===//

#include "Client/OpMaker.h"

#include "Dialect/Topt/Checker.h"
#include "TensorOpt/Dialect/Ops.h"

#include "mlir/AsmParser/AsmParser.h"
#include "mlir/IR/IRMapping.h"

using namespace mlir;
using namespace mlir::topt;
using tensor_opt::client::Dims;
using tensor_opt::client::OpDescription;
namespace client = tensor_opt::client;

static constexpr StringLiteral kBroadcastDimensions = "broadcast_dimensions";

RankedTensorType client::toType(const Shape &shape, Location location) {
  if (Status status = checkShape(shape); !status.ok()) {
    emitError(location, status.message());
    return nullptr;
  }
  Sizes sizes(shape.sizes.begin(), shape.sizes.end());
  llvm::replace(sizes, Shape::kDynamic, ShapedType::kDynamic);
  return RankedTensorType::get(
      sizes, parseType(infoOf(shape).name, location.getContext()));
}

std::string client::formatTypes(TypeRange types) {
  auto format = [](Type type) { return tensor_opt::toShape(type)->str(); };
  return "(" + llvm::join(llvm::map_range(types, format), ", ") + ")";
}

FailureOr<SmallVector<Value>>
client::inlineFunction(ImplicitLocOpBuilder &builder, func::FuncOp function,
                       ValueRange operands) {
  if (!llvm::equal(operands.getTypes(), function.getArgumentTypes()))
    return builder.emitError("the computation takes ")
           << formatTypes(function.getArgumentTypes()) << ", but receives "
           << formatTypes(operands.getTypes());
  IRMapping mapping;
  mapping.map(function.getArguments(), operands);
  for (Operation &op : function.front().without_terminator())
    builder.clone(op, mapping);
  return llvm::map_to_vector(
      function.front().getTerminator()->getOperands(),
      [&](Value value) { return mapping.lookup(value); });
}

namespace {

class OpMaker {
public:
  OpMaker(ImplicitLocOpBuilder &builder, const OpDescription &description,
          RegisteredOperationName name)
      : builder(builder), description(description), name(name),
        check(builder.getLoc(), name.getStringRef()) {}

  Operation *make(SmallVector<Value> operands, ArrayRef<func::FuncOp> regions);

private:
  Attribute convertName(StringRef key, StringRef value);
  Attribute convert(StringRef key, const OpDescription::Attribute &value);
  LogicalResult addAttributes(NamedAttrList &attributes);
  LogicalResult broadcast(MutableArrayRef<Value> operands);
  LogicalResult fillRegion(Region &region, func::FuncOp function,
                           std::optional<ValueRange> captured);
  FailureOr<SmallVector<Type>> inferResults(Operation *probe);

  ImplicitLocOpBuilder &builder;
  const OpDescription &description;
  RegisteredOperationName name;
  Checker check;
  const Dims *broadcastDimensions = nullptr;
};

} // namespace

Attribute OpMaker::convertName(StringRef key, StringRef value) {
  auto toAttribute = [&](auto chosen) -> Attribute {
    if (!check.that(chosen.has_value(), "has no ", key, " called '", value,
                    "'"))
      return nullptr;
    return builder.getI32IntegerAttr(int32_t(*chosen));
  };
  if (key == "direction")
    return toAttribute(symbolizeComparison(value));
  if (key == "kind")
    return toAttribute(symbolizeFftKind(value));
  if (key == "algorithm")
    return toAttribute(symbolizeRngAlgorithm(value));
  if (key == "transpose_a")
    return toAttribute(symbolizeTransposition(value));
  return builder.getStringAttr(value);
}

Attribute OpMaker::convert(StringRef key,
                           const OpDescription::Attribute &value) {
  if (const auto *number = std::get_if<int64_t>(&value))
    return builder.getI64IntegerAttr(*number);
  if (const auto *text = std::get_if<std::string>(&value))
    return convertName(key, *text);
  const auto *list = std::get_if<Dims>(&value);
  if (!list)
    return builder.getUnitAttr();
  if (key == "window_reversal")
    return builder.getDenseBoolArrayAttr(
        SmallVector<bool>(list->begin(), list->end()));
  if (key == "operandSegmentSizes")
    return builder.getDenseI32ArrayAttr(
        SmallVector<int32_t>(list->begin(), list->end()));
  return builder.getDenseI64ArrayAttr(*list);
}

LogicalResult OpMaker::addAttributes(NamedAttrList &attributes) {
  for (const auto &[key, value] : description.attributes) {
    if (key == kBroadcastDimensions) {
      broadcastDimensions = &std::get<Dims>(value);
      continue;
    }
    assert(llvm::is_contained(name.getAttributeNames(),
                              builder.getStringAttr(key)));
    if (value == OpDescription::Attribute(false))
      continue;
    Attribute attribute = convert(key, value);
    if (!attribute)
      return failure();
    attributes.set(key, attribute);
  }
  return name.verifyInherentAttrs(
      attributes, [&] { return builder.emitError("'") << name << "' op "; });
}

LogicalResult OpMaker::broadcast(MutableArrayRef<Value> operands) {
  int64_t rank = 0;
  for (Value operand : operands)
    rank = std::max(rank, rankOf(operand));

  Sizes shape(rank, 1);
  // For each dimension of the result, an operand and its dimension of that
  // size.
  SmallVector<std::pair<Value, int64_t>> sources(rank);
  SmallVector<Sizes> places;
  bool isExplicit = broadcastDimensions && !broadcastDimensions->empty();
  bool ranksAgree = llvm::all_equal(llvm::map_range(operands, rankOf));
  if (isExplicit && ranksAgree &&
      !llvm::equal(*broadcastDimensions, llvm::seq(rank)))
    return check.fail("has operands of one rank, so ", kBroadcastDimensions,
                      " must name every dimension in order");
  for (Value operand : operands) {
    Sizes &place =
        places.emplace_back(llvm::to_vector(llvm::seq(rankOf(operand))));
    if (rankOf(operand) < rank && isExplicit) {
      place.assign(broadcastDimensions->begin(), broadcastDimensions->end());
      if (!check.count(kBroadcastDimensions, place.size(), rankOf(operand)) ||
          !check.dimensions(kBroadcastDimensions, place, rank))
        return failure();
    } else if (rankOf(operand) < rank && rankOf(operand) > 0) {
      return check.fail("has operands of different ranks, so it needs ",
                        operands.size() == 2 ? StringRef(kBroadcastDimensions)
                                             : "a broadcast first");
    }
    for (auto [own, size, d] : llvm::enumerate(shapeOf(operand), place)) {
      if (size != 1 && shape[d] != 1 && !sizesAgree(size, shape[d]))
        return check.fail("has operands whose sizes differ along dimension ",
                          d);
      if (size == 1)
        continue;
      shape[d] = shape[d] == 1 ? size : mergeSizes(shape[d], size);
      sources[d] = {operand, own};
    }
  }

  for (auto [operand, place] : llvm::zip_equal(operands, places)) {
    auto fits = [](int64_t own, int64_t size) { return own != 1 || size == 1; };
    if (llvm::equal(shapeOf(operand), shape, fits))
      continue;
    SmallVector<Value> sizes;
    for (auto [size, source] : llvm::zip_equal(shape, sources))
      if (ShapedType::isDynamic(size))
        sizes.push_back(
            DimensionSizeOp::create(builder, source.first, source.second));
    if (sizes.empty())
      operand = BroadcastOp::create(builder, operand, shape, place);
    else
      operand = DynamicBroadcastOp::create(
          builder, typeOf(operand).clone(shape), operand, sizes, place);
  }
  return success();
}

/// The function's parameters are the region's arguments, or else `captured`.
LogicalResult OpMaker::fillRegion(Region &region, func::FuncOp function,
                                  std::optional<ValueRange> captured) {
  OpBuilder::InsertionGuard guard(builder);
  Block *block = builder.createBlock(&region);
  if (!captured) {
    for (BlockArgument argument : function.getArguments())
      block->addArgument(argument.getType(), argument.getLoc());
    captured = block->getArguments();
  }
  auto results = client::inlineFunction(builder, function, *captured);
  if (failed(results))
    return failure();
  YieldOp::create(builder, *results);
  return success();
}

/// Inference relies on all that ODS checks, which ends with the results. Those
/// of `probe` are `none`, so the rest is right if the complaint is about them.
static LogicalResult verifyAllButResults(Operation *probe) {
  bool reachedResults = false;
  ScopedDiagnosticHandler handler(probe->getContext(), [&](Diagnostic &error) {
    for (const DiagnosticArgument &argument : error.getArguments())
      reachedResults |= argument.getKind() ==
                            DiagnosticArgument::DiagnosticArgumentKind::Type &&
                        isa<NoneType>(argument.getAsType());
    return success(reachedResults);
  });
  std::ignore = probe->getName().verifyInvariants(probe);
  return success(reachedResults);
}

FailureOr<SmallVector<Type>> OpMaker::inferResults(Operation *probe) {
  SmallVector<Type> types;
  if (description.resultShapes) {
    for (const client::Shape &shape : *description.resultShapes)
      if (!types.emplace_back(client::toType(shape, builder.getLoc())))
        return failure();
    return types;
  }
  if (failed(verifyAllButResults(probe)))
    return failure();
  Type element;
  if (description.resultElementType) {
    auto scalar =
        client::toType({*description.resultElementType}, builder.getLoc());
    if (!scalar)
      return failure();
    element = scalar.getElementType();
  }

  if (auto inferred = dyn_cast<InferTypeOpInterface>(probe)) {
    if (failed(inferred.inferReturnTypes(
            probe->getContext(), probe->getLoc(), probe->getOperands(),
            probe->getRawDictionaryAttrs(), probe->getPropertiesStorage(),
            probe->getRegions(), types)))
      return failure();
  } else if (isa<CaseOp>(probe) && probe->getNumRegions() > 0) {
    llvm::append_range(types,
                       probe->getRegion(0).front().back().getOperandTypes());
  } else if (isa<ConvertOp>(probe)) {
    types.push_back(probe->getOperand(0).getType());
  } else if (isa<BitcastOp>(probe)) {
    OperationState state(probe->getLoc(), name);
    BitcastOp::build(builder, state, probe->getOperand(0), element);
    types.assign(state.types);
  } else {
    return check.fail("needs a branch");
  }
  if (element)
    for (Type &type : types)
      type = cast<RankedTensorType>(type).clone(element);
  return types;
}

Operation *OpMaker::make(SmallVector<Value> operands,
                         ArrayRef<func::FuncOp> regions) {
  OperationState state(builder.getLoc(), name);
  if (failed(addAttributes(state.attributes)) ||
      (name.hasTrait<Elementwise>() && failed(broadcast(operands))))
    return nullptr;

  state.addOperands(operands);
  std::optional<ValueRange> captured;
  if (name.getTypeID() == TypeID::get<CaseOp>() && !operands.empty()) {
    captured = ValueRange(operands).drop_front();
    state.operands.truncate(1);
  }
  for (func::FuncOp function : regions)
    if (failed(fillRegion(*state.addRegion(), function, captured)))
      return nullptr;

  state.types.assign(name.hasTrait<OpTrait::NResults<3>::Impl>()   ? 3
                     : name.hasTrait<OpTrait::NResults<2>::Impl>() ? 2
                                                                   : 1,
                     builder.getNoneType());
  OwningOpRef<Operation *> probe = Operation::create(state);
  FailureOr<SmallVector<Type>> types = inferResults(*probe);
  if (failed(types))
    return nullptr;
  state.types.assign(*types);
  for (auto [region, filled] : llvm::zip(state.regions, probe->getRegions()))
    region->takeBody(filled);

  Operation *op = builder.create(state);
  if (failed(name.verifyInvariants(op)) ||
      failed(name.verifyRegionInvariants(op)))
    return nullptr;
  return op;
}

Operation *client::makeOp(ImplicitLocOpBuilder &builder,
                          const OpDescription &description,
                          SmallVector<Value> operands,
                          ArrayRef<func::FuncOp> regions) {
  auto name = RegisteredOperationName::lookup("topt." + description.name,
                                              builder.getContext());
  return OpMaker(builder, description, name.value())
      .make(std::move(operands), regions);
}
