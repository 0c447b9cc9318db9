//===- ScaledOperands.cpp - Block scaling and sparsity in products --------===//

#include "Import/Handlers/Builtins.h"

#include "Dialect/Topt/Checker.h"

using namespace mlir;
using namespace mlir::topt;

/// `shape` with `sizes` in the place of its `dimension`.
static Integers withSizes(ArrayRef<int64_t> shape, int64_t dimension,
                          ArrayRef<int64_t> sizes) {
  Integers result(shape.take_front(dimension));
  llvm::append_range(result, sizes);
  llvm::append_range(result, shape.drop_front(dimension + 1));
  return result;
}

/// Splits `dimension` as `from`, and repeats its 1s to give `to`.
static Value repeat(ForeignOp &op, Value value, int64_t dimension,
                    ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  Integers shape = withSizes(shapeOf(value), dimension, to);
  value = op.reshape(value, withSizes(shapeOf(value), dimension, from));
  return op.broadcast(value, shape, sequence(0, std::ssize(shape)));
}

namespace {
/// One of the two operands, with the fields that describe it.
class Side {
public:
  Side(ForeignOp &op, size_t position, StringRef name)
      : op(op), value(op.operands[position]), name(name) {}

  /// Each is false after an error.
  bool scale();
  bool densify();

private:
  /// Whether `config` has an entry for this side, whose fields it unpacks.
  bool select(StringRef config);
  std::string field(StringRef key) const { return prefix + key.str(); }
  /// The operand that a field names, which has this side's rank, or null.
  Value getExtra(StringRef key);
  /// Gives each element of the operand the entry of its block, or is null.
  Value spread(Value entries);

  ForeignOp &op;
  Value &value;
  StringRef name;
  std::string prefix;
};
} // namespace

bool Side::select(StringRef config) {
  std::string entry = (config + "." + name).str();
  if (!op.find(entry))
    return false;
  prefix = entry + ".";
  op.unpack(entry, prefix);
  return true;
}

Value Side::getExtra(StringRef key) {
  int64_t position = op.integer(field(key));
  bool fits = position >= 2 && position < std::ssize(op.operands) &&
              rankOf(op.operands[position]) == rankOf(value) &&
              !isa<ComplexType>(elementOf(op.operands[position]));
  return op.require(fits, "needs '" + field(key) +
                              "' to name a further real operand of rank " +
                              Twine(rankOf(value)))
             ? op.operands[position]
             : Value();
}

Value Side::spread(Value entries) {
  size_t rank = rankOf(value);
  Integers blocks = op.list(field("block_sizes"), rank, 0);
  Integers strides = op.list(field("strides"), rank, 0);
  Integers steps = op.list(field("steps"), rank, 0);
  if (!entries || !op.require(blocks.size() == rank && strides.size() == rank &&
                                  steps.size() == rank,
                              "needs a block size, stride and step for each "
                              "dimension"))
    return {};
  for (int64_t d : llvm::seq<int64_t>(rank)) {
    int64_t size = shapeOf(value)[d], count = shapeOf(entries)[d];
    int64_t block = blocks[d];
    if (block == 0)
      block = size == 0 ? 1 : count && size % count == 0 ? size / count : 0;
    // A block is chunks of `step` elements, which start `stride` apart.
    int64_t step = steps[d] ? steps[d] : block;
    int64_t stride = strides[d] ? strides[d] : block;
    bool fits = block > 0 && step > 0 && stride > 0 && block % step == 0 &&
                stride % step == 0 && isBounded({block, stride / step});
    int64_t interleaved = fits ? stride / step : 0;
    int64_t rounds = fits ? llvm::divideCeil(size, block * interleaved) : 0;
    if (!op.require(fits && rounds * interleaved <= count,
                    "has blocks that do not cover dimension " + Twine(d) +
                        " of its " + name))
      return {};
    Integers merged =
        withSizes(shapeOf(entries), d, rounds * interleaved * block);
    entries = repeat(op, op.slice(entries, d, 0, rounds * interleaved), d,
                     {rounds, 1, interleaved, 1},
                     {rounds, block / step, interleaved, step});
    entries = op.slice(op.reshape(entries, merged), d, 0, size);
  }
  return entries;
}

bool Side::scale() {
  if (!select("block_scaling_config"))
    return op.isSound();
  Value scales = spread(getExtra("scale_idx"));
  Value zeros =
      op.find(field("zero_idx")) ? spread(getExtra("zero_idx")) : Value();
  if (!op.require(!isa<ComplexType>(elementOf(value)),
                  "cannot scale complex values"))
    return false;
  // Scaling is exact in integers, and otherwise rounds no more than the sum.
  Type element = getElementTypeOrSelf(op.types[0]);
  SmallVector<Type> given = {element, elementOf(value), elementOf(scales),
                             elementOf(zeros ? zeros : value)};
  if (!llvm::all_of(given, llvm::IsaPred<IntegerType>))
    element = llvm::any_of(given, llvm::IsaPred<Float64Type>)
                  ? op.b.getF64Type()
                  : op.b.getF32Type();
  value = op.convert(value, element);
  if (zeros)
    value = op.apply<SubOp>(value, op.convert(zeros, element));
  value = op.apply<MulOp>(value, op.convert(scales, element));
  return true;
}

bool Side::densify() {
  if (!select("sparsity_config"))
    return op.isSound();
  int64_t d = op.integer(field("dimension"));
  int64_t group = op.integer(field("block_size"));
  int64_t stride = op.integer(field("stride"));
  Value slots = getExtra("idx");
  if (!op.require(op.integer(field("num_non_zero")) == 1,
                  "supports only sparsity with num_non_zero = 1") ||
      !op.hasDimension(value, d))
    return false;
  int64_t size = shapeOf(value)[d];
  if (!op.require(shapeOf(slots) == shapeOf(value) &&
                      isa<IntegerType>(elementOf(slots)),
                  "needs an integer slot for each element of its " + name) ||
      !op.require(group > 1 && stride > 0 && size % stride == 0 &&
                      isBounded({size, group}),
                  "has groups that do not divide its " + name))
    return false;
  Integers dense = withSizes(shapeOf(value), d, size * group);
  Integers from = {size / stride, 1, stride},
           to = {size / stride, group, stride};
  Type i64 = op.b.getI64Type();
  slots = repeat(op, op.convert(slots, i64), d, from, to);
  Value isKept =
      op.compare(Comparison::EQ, slots, op.iota(i64, shapeOf(slots), d + 1));
  Value copies = repeat(op, value, d, from, to);
  value = op.reshape(op.select(isKept, copies, op.splatLike(copies, 0)), dense);
  return true;
}

bool topt::expandScaledOperands(ForeignOp &op) {
  bool isExtended = false;
  for (std::string config : {"block_scaling_config", "sparsity_config"})
    if (op.find(config)) {
      op.unpack(config, config + ".");
      isExtended = true;
    }
  if (!isExtended)
    return true;
  if (!op.require(op.operands.size() > 2 && op.types.size() == 1,
                  "needs further operands for its scales and sparsity"))
    return false;
  for (Side side : {Side(op, 0, "lhs"), Side(op, 1, "rhs")})
    if (!side.scale() || !side.densify())
      return false;
  op.operands.truncate(2);
  return true;
}
