//===- Extents.cpp - The sizes of types and values ------------------------===//

#include "Dialect/Kernel/Extents.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/DialectImplementation.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::topt {

using kernel::ExtentsAttr;
using kernel::SizeOp;

// Types

static ExtentsAttr findExtents(Type shaped) {
  if (auto tensor = dyn_cast<RankedTensorType>(shaped))
    return dyn_cast_if_present<ExtentsAttr>(tensor.getEncoding());
  auto memref = dyn_cast<MemRefType>(shaped);
  return memref ? dyn_cast<ExtentsAttr>(memref.getLayout()) : nullptr;
}

bool hasOpenSize(Type type) {
  auto shaped = dyn_cast<ShapedType>(type);
  return shaped && !shaped.hasStaticShape();
}

bool hasUnboundSize(Type type) {
  return hasOpenSize(type) && !findExtents(type);
}

Extents getExtents(Type shaped) {
  assert(!hasUnboundSize(shaped));
  ExtentsAttr open = findExtents(shaped);
  return open ? Extents(open.getSizes())
              : toExtents(cast<ShapedType>(shaped).getShape());
}

static SmallVector<int64_t> toShape(ArrayRef<Size> extents) {
  return llvm::map_to_vector(extents, [](const Size &size) {
    return size.getConstant().value_or(ShapedType::kDynamic);
  });
}

RankedTensorType getTensorType(ArrayRef<Size> extents, Type element) {
  return RankedTensorType::get(
      toShape(extents), element,
      isOpen(extents) ? ExtentsAttr::get(element.getContext(), extents)
                      : nullptr);
}

MemRefType getMemRefType(ArrayRef<Size> extents, Type element) {
  if (!isOpen(extents))
    return MemRefType::get(toShape(extents), element);
  return MemRefType::get(toShape(extents), element,
                         ExtentsAttr::get(element.getContext(), extents));
}

AffineMap ExtentsAttr::getAffineMap() const {
  return AffineMap::getMultiDimIdentityMap(getSizes().size(), getContext());
}

// Values

std::optional<Size> getSize(Value value) {
  if (auto open = value.getDefiningOp<SizeOp>())
    return open.getValue();
  return getConstantIntValue(value);
}

Value emitSize(OpBuilder &builder, Location loc, const Size &size) {
  if (size.isOpen())
    return SizeOp::create(builder, loc, builder.getIndexType(), ArrayRef(size));
  return arith::ConstantIndexOp::create(builder, loc, size.getKnown());
}

SmallVector<Value> emitOpenSizes(OpBuilder &builder, Location loc,
                                 Type shaped) {
  SmallVector<Value> values;
  for (const Size &size : getExtents(shaped))
    if (size.isOpen())
      values.push_back(emitSize(builder, loc, size));
  return values;
}

Value emitEmpty(OpBuilder &builder, Location loc, Type tensor) {
  return tensor::EmptyOp::create(builder, loc, tensor,
                                 emitOpenSizes(builder, loc, tensor));
}

SmallVector<SizeOp> poolSizes(Block &body) {
  llvm::MapVector<Attribute, SizeOp> firsts;
  body.walk([&](SizeOp op) {
    if (auto [first, isNew] = firsts.try_emplace(op.getSizeAttr(), op);
        !isNew) {
      op.replaceAllUsesWith(first->second.getResult());
      op.erase();
    }
  });
  auto pooled = llvm::to_vector(llvm::make_second_range(firsts));
  for (SizeOp op : llvm::reverse(pooled))
    op->moveBefore(&body, body.begin());
  return pooled;
}

// Text

std::string formatSize(const Size &size) {
  std::string text;
  llvm::raw_string_ostream os(text);
  size.print(os, [&](const Size::Symbol &given) { os << 's' << given.number; });
  return text;
}

std::string listSizes(ArrayRef<Size> sizes) {
  return "[" + llvm::join(llvm::map_range(sizes, formatSize), ", ") + "]";
}

std::string formatExtents(ArrayRef<Size> extents) {
  auto format = [&](const Size &size) {
    std::string text = formatSize(size);
    return extents.size() > 1 && StringRef(text).contains(' ')
               ? "(" + text + ")"
               : text;
  };
  return extents.empty() ? "1"
                         : llvm::join(llvm::map_range(extents, format), "x");
}

void ExtentsAttr::print(AsmPrinter &printer) const {
  raw_ostream &os = printer.getStream();
  auto printGiven = [&](const Size::Symbol &given) {
    os << 's' << given.number << '<' << given.estimate;
    if (given.range.low != 1)
      os << ", " << given.range.low;
    os << '>';
  };
  os << '[';
  llvm::interleaveComma(getSizes(), os,
                        [&](const Size &size) { size.print(os, printGiven); });
  os << ']';
}

static ParseResult parseSum(AsmParser &parser, Size &sum);

static ParseResult parseFactor(AsmParser &parser, Size &factor) {
  StringRef name;
  if (failed(parser.parseOptionalKeyword(&name))) {
    int64_t number = 0;
    ParseResult result = parser.parseInteger(number);
    factor = number;
    return result;
  }
  if (name == "min" || name == "max" || name == "div") {
    Size lhs, rhs;
    if (parser.parseLParen() || parseSum(parser, lhs) || parser.parseComma() ||
        parseSum(parser, rhs) || parser.parseRParen())
      return failure();
    factor = name == "min"   ? Size::min(lhs, rhs)
             : name == "max" ? Size::max(lhs, rhs)
                             : lhs.floorDiv(rhs);
    return success();
  }
  unsigned number = 0;
  int64_t estimate = 0, least = 1;
  if (!name.consume_front("s") || name.getAsInteger(10, number))
    return parser.emitError(parser.getCurrentLocation(), "expected a size");
  if (parser.parseLess() || parser.parseInteger(estimate) ||
      (succeeded(parser.parseOptionalComma()) && parser.parseInteger(least)) ||
      parser.parseGreater())
    return failure();
  factor = Size::given(number, estimate,
                       std::clamp<int64_t>(least, 1, Size::kMostGiven));
  return success();
}

static ParseResult parseSum(AsmParser &parser, Size &sum) {
  for (bool isFirst = true;; isFirst = false) {
    bool isNegative = succeeded(parser.parseOptionalMinus());
    if (!isNegative && !isFirst && failed(parser.parseOptionalPlus()))
      return success();
    Size product = isNegative ? -1 : 1, factor;
    do {
      if (parseFactor(parser, factor))
        return failure();
      product *= factor;
    } while (succeeded(parser.parseOptionalStar()));
    sum += product;
  }
}

Attribute ExtentsAttr::parse(AsmParser &parser, Type) {
  Extents sizes;
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Square, [&] {
        return parseSum(parser, sizes.emplace_back());
      }))
    return {};
  return get(parser.getContext(), sizes);
}

} // namespace mlir::topt
