//===- Random.cpp - Random numbers ----------------------------------------===//

#include "Import/Handlers/Builtins.h"

#include <numbers>

using namespace mlir;
using namespace mlir::topt;

static LogicalResult importBitGenerator(ForeignOp &op) {
  // XLA's default is Philox, on CPUs and on GPUs.
  bool isThreeFry =
      op.choice("rng_algorithm", {"THREE_FRY", "PHILOX", "DEFAULT"}) == 0;
  op.set("algorithm", RngAlgorithmAttr::get(op.b.getContext(),
                                            isThreeFry ? RngAlgorithm::ThreeFry
                                                       : RngAlgorithm::Philox));
  bool isOpen =
      !op.types.empty() && !cast<TensorType>(op.types.back()).hasStaticShape();
  return isOpen && op.open ? op.become<DynamicRngBitGeneratorOp>()
                           : op.become<RngBitGeneratorOp>();
}

/// 64 bits an element, which differ from one run of the op to the next.
static Value drawBits(ForeignOp &op, const GraphShape &shape) {
  auto state = RankedTensorType::get({2}, op.b.getIntegerType(64, false));
  auto seed = CustomCallOp::create(
      op.b, op.loc, TypeRange{state}, "topt_next_seed", ValueRange(),
      ArrayRef<int64_t>(), /*has_side_effect=*/true);
  Type bits = shape.getType(state.getElementType());
  if (shape.isKnown())
    return RngBitGeneratorOp::create(op.b, op.loc, state, bits,
                                     RngAlgorithm::Philox, seed.getResult(0))
        .getOutput();
  return DynamicRngBitGeneratorOp::create(op.b, op.loc, state, bits,
                                          RngAlgorithm::Philox,
                                          seed.getResult(0), shape.getOpen())
      .getOutput();
}

/// Turns bits into f64 values strictly between 0 and 1.
static Value toUnitInterval(ForeignOp &op, Value bits) {
  Value top = op.apply<ShiftRightLogicalOp>(bits, op.splatLike(bits, 12));
  top = op.convert(top, op.b.getF64Type());
  return op.apply<MulOp>(op.apply<AddOp>(top, op.splatLike(top, 0.5)),
                         op.splatLike(top, 0x1p-52));
}

static LogicalResult importRng(ForeignOp &op) {
  bool isNormal = op.choice("rng_distribution", {"UNIFORM", "NORMAL"});
  if (!op.hasArity(3, 1))
    return failure();
  GraphShape shape = op.popShape();
  Type element = getElementTypeOrSelf(op.types[0]);
  if (!op.require(isa<FloatType>(element) ||
                      (isa<IntegerType>(element) && !isNormal),
                  "cannot draw values of this type"))
    return failure();
  Value bits = drawBits(op, shape);
  Value a = op.broadcast(op.operands[0], shape);
  Value b = op.broadcast(op.operands[1], shape);
  Type wide = isa<FloatType>(element) ? op.b.getF64Type() : elementOf(bits);
  Value base = op.convert(a, wide), scale = op.convert(b, wide), offset;

  if (isNormal) {
    Value unit = toUnitInterval(op, bits);
    Value centred =
        op.apply<SubOp>(op.apply<AddOp>(unit, unit), op.splatLike(unit, 1));
    offset = op.apply<MulOp>(
        op.apply<ErfInvOp>(centred),
        op.apply<MulOp>(scale, op.splatLike(unit, std::numbers::sqrt2)));
  } else if (Value width = op.apply<SubOp>(scale, base); isa<FloatType>(wide)) {
    offset = op.apply<MulOp>(toUnitInterval(op, bits), width);
  } else {
    offset = op.apply<RemOp>(bits, width);
  }
  Value drawn = op.convert(op.apply<AddOp>(base, offset), element);
  if (isNormal)
    return op.replace(drawn);
  // Rounding can reach the upper bound, which is excluded.
  return op.replace(op.select(op.compare(Comparison::LT, drawn, b), drawn, a));
}

void Builtins::addRandom() {
  ops["stablehlo.rng_bit_generator"] = {Needs::Sizes, importBitGenerator};
  ops["stablehlo.rng"] = takingOpenSizes(importRng, Needs::Constants);
  customCalls["stablehlo.dynamic_rng_bit_generator"] = takingOpenSizes(
      [](ForeignOp &op) {
        return popResultShape(op) ? importBitGenerator(op) : failure();
      },
      Needs::Constants);
}
