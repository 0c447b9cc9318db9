//===- Random.cpp - rng_bit_generator -------------------------------------===//
//
// Threefry-2x32-20 and Philox-4x32-10 are from Salmon et al., "Parallel random
// numbers: as easy as 1, 2, 3". Each enciphers a counter, so any element can be
// computed on its own. Which counter gives which element is as in XLA.
//
//===----------------------------------------------------------------------===//

#include "Conversion/Lowering.h"

namespace mlir::topt {

static Scalar widen(Scalar word) {
  Emitter &e = word.emitter();
  return e.emit<arith::ExtUIOp>(e.getI64Type(), word);
}

/// The low and the high word of an i64.
static Scalars split(Scalar pair) {
  Emitter &e = pair.emitter();
  return {e.emit<arith::TruncIOp>(e.getI32Type(), pair),
          e.emit<arith::TruncIOp>(e.getI32Type(), pair >> 32)};
}

static Scalar join(Scalar low, Scalar high) {
  return widen(low) | widen(high) << 32;
}

static Scalars threefry(const Scalars &key, const Scalars &counter) {
  constexpr int rotations[2][4] = {{13, 15, 26, 6}, {17, 29, 16, 24}};
  Scalar keys[] = {key[0], key[1], key[0] ^ key[1] ^ 0x1BD11BDA};
  Scalar x = counter[0] + keys[0], y = counter[1] + keys[1];
  for (int injection = 1; injection <= 5; ++injection) {
    for (int rotation : rotations[(injection - 1) % 2]) {
      x = x + y;
      y = x ^ (y << rotation | y >> (32 - rotation));
    }
    x = x + keys[injection % 3];
    y = y + keys[(injection + 1) % 3] + injection;
  }
  return {x, y};
}

static Scalars philox(Scalars key, Scalars x) {
  for (int round = 0; round < 10; ++round) {
    Scalars first = split(widen(x[0]) * 0xD2511F53);
    Scalars second = split(widen(x[2]) * 0xCD9E8D57);
    x = {second[1] ^ x[1] ^ key[0], second[0], first[1] ^ x[3] ^ key[1],
         first[0]};
    key = {key[0] + 0x9E3779B9, key[1] + 0xBB67AE85};
  }
  return x;
}

static Scalar readState(Lowering &l, RngBitGeneratorOp op, int64_t position) {
  return l.at(op.getState(), l.index(position));
}

/// The low and high halves of the counter, `steps` on. Only Philox has a high
/// half, for which a state of two entries lends it the key.
static Scalars advanceCounter(Lowering &l, RngBitGeneratorOp op, Scalar steps) {
  Scalar start = readState(l, op, 1), low = start + steps;
  Scalar wrapped = l.emit<arith::CmpIOp>(arith::CmpIPredicate::ult, low, start);
  Scalar high = readState(l, op, shapeOf(op.getState())[0] == 3 ? 2 : 0);
  return {low, high + widen(wrapped)};
}

/// The dimension along which Threefry's two words become neighbours: the first
/// of even size, or else the first of the longest.
static size_t getPairedDimension(ArrayRef<int64_t> shape) {
  const int64_t *even =
      llvm::find_if(shape, [](int64_t size) { return size % 2 == 0; });
  return (even != shape.end() ? even : llvm::max_element(shape)) -
         shape.begin();
}

namespace {
/// Which counter, and which part of what it gives, makes each element.
struct Layout {
  explicit Layout(RngBitGeneratorOp op) : shape(shapeOf(op.getOutput())) {
    isWide = op.getOutput().getType().getElementTypeBitWidth() == 64;
    bool isPhilox = op.getAlgorithm() == RngAlgorithm::Philox;
    parts = (isPhilox ? 4 : 2) / (isWide ? 2 : 1);
    isFlat = isPhilox || shape.empty();
    if (isFlat) {
      counters = {
          llvm::divideCeilSigned(ShapedType::getNumElements(shape), parts)};
    } else {
      dimension = getPairedDimension(shape);
      counters.assign(shape.begin(), shape.end());
      counters[dimension] = llvm::divideCeilSigned(shape[dimension], parts);
    }
  }

  std::pair<Scalar, Scalar> locate(Lowering &l, Scalars indices) const {
    if (isFlat)
      indices = {l.linearize(indices, shape)};
    Scalar part = l.mod(indices[dimension], parts);
    indices[dimension] = l.floorDiv(indices[dimension], parts);
    return {l.fromIndex(l.linearize(indices, counters), l.getI64Type()), part};
  }

  ArrayRef<int64_t> shape;
  SmallVector<int64_t> counters;
  int64_t parts;
  size_t dimension = 0;
  bool isWide, isFlat;
};
} // namespace

static Scalar generate(Lowering &l, RngBitGeneratorOp op, const Layout &layout,
                       const Scalars &indices) {
  auto [steps, part] = layout.locate(l, indices);
  Scalars key = split(readState(l, op, 0)), words;
  if (op.getAlgorithm() == RngAlgorithm::Philox) {
    for (Scalar half : advanceCounter(l, op, steps))
      words.append(split(half));
    words = philox(key, words);
  } else {
    words = threefry(key, split(readState(l, op, 1) + steps));
  }

  Scalars parts;
  for (int64_t i : llvm::seq(layout.parts))
    parts.push_back(layout.isWide ? join(words[2 * i], words[2 * i + 1])
                                  : words[i]);
  Scalar bits = l.choosePosition(parts, part);
  Type type = toSignless(getElementTypeOrSelf(op.getOutput()));
  if (unsigned width = type.getIntOrFloatBitWidth(); width < 32)
    bits = l.emit<arith::TruncIOp>(l.getIntegerType(width), bits);
  return l.emit<arith::BitcastOp>(type, bits);
}

static Values lowerRngBitGenerator(Lowering &l, RngBitGeneratorOp op) {
  Layout layout(op);
  Value state = l.map(op.getNextState().getType(), [&](const Scalars &indices) {
    Scalar steps =
        l.constant(l.getI64Type(), ShapedType::getNumElements(layout.counters));
    Scalars next = advanceCounter(l, op, steps);
    if (op.getAlgorithm() != RngAlgorithm::Philox)
      next[1] = readState(l, op, shapeOf(op.getState())[0] - 1);
    return l.choosePosition({readState(l, op, 0), next[0], next[1]},
                            indices[0]);
  });
  Type type = op.getOutput().getType();
  if (llvm::is_contained(layout.shape, 0))
    return {state, l.empty(type)};
  return {state, l.map(type, [&](const Scalars &indices) {
            return generate(l, op, layout, indices);
          })};
}

void addRandomLowerings(LoweringTable &table) {
  table.add(lowerRngBitGenerator);
}

} // namespace mlir::topt
