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

namespace {
/// What the op and its dynamic twin have in common.
struct Generator {
  Value state, output;
  bool isPhilox;
};
} // namespace

static Scalar readState(Lowering &l, const Generator &op, Term position) {
  return l.at(op.state, l.index(position));
}

/// The low and high halves of the counter, `steps` on. Only Philox has a high
/// half, for which a state of two entries lends it the key.
static Scalars advanceCounter(Lowering &l, const Generator &op, Scalar steps) {
  Scalar start = readState(l, op, 1), low = start + steps;
  Scalar wrapped = l.emit<arith::CmpIOp>(arith::CmpIPredicate::ult, low, start);
  Scalar high = readState(l, op, (l.size(op.state, 0) - 2) * 2);
  return {low, high + widen(wrapped)};
}

/// Whether each dimension is the one along which Threefry's two words become
/// neighbours: the first of even size, or else the first of the longest.
static Scalars findPairedDimension(Lowering &l, const MixedShape &shape) {
  Scalar anyIsEven = l.constant(l.getI1Type(), 0), longest = l.index(0);
  for (MixedSize size : shape) {
    anyIsEven = anyIsEven | eq(l.index(size) % 2, 0);
    longest = maximum(longest, size);
  }
  Scalars isPaired;
  Scalar isFound = l.constant(l.getI1Type(), 0);
  for (MixedSize size : shape) {
    Scalar fits =
        select(anyIsEven, eq(l.index(size) % 2, 0), eq(longest, size));
    isPaired.push_back(fits & ~isFound);
    isFound = isFound | fits;
  }
  return isPaired;
}

namespace {
/// Which counter, and which part of what it gives, makes each element.
struct Layout {
  Layout(Lowering &l, const Generator &op) : shape(l.resultSizes(op.output)) {
    isWide = widthOf(elementOf(op.output)) == 64;
    parts = (op.isPhilox ? 4 : 2) / (isWide ? 2 : 1);
    isFlat = op.isPhilox || shape.size() <= 1;
    counters = isFlat ? MixedShape(countElements(shape)) : shape;
    isPaired = isFlat ? Scalars{l.all({})} : findPairedDimension(l, shape);
    for (auto [count, paired] : llvm::zip_equal(counters, isPaired))
      count = MixedSize(select(paired, l.index(divideUp(count, parts)), count));
  }

  std::pair<Scalar, Scalar> locate(Lowering &l, Scalars indices) const {
    if (isFlat)
      indices = {l.linearize(indices, shape)};
    Scalar part = l.index(0);
    for (auto [i, paired] : llvm::zip_equal(indices, isPaired)) {
      part = select(paired, l.mod(i, parts), part);
      i = select(paired, l.floorDiv(i, parts), i);
    }
    return {l.fromIndex(l.linearize(indices, counters), l.getI64Type()), part};
  }

  MixedShape shape, counters;
  Scalars isPaired;
  int64_t parts;
  bool isWide, isFlat;
};
} // namespace

static Scalar generate(Lowering &l, const Generator &op, const Layout &layout,
                       const Scalars &indices) {
  auto [steps, part] = layout.locate(l, indices);
  Scalars key = split(readState(l, op, 0)), words;
  if (op.isPhilox) {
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
  Type type = toSignless(elementOf(op.output));
  if (unsigned width = type.getIntOrFloatBitWidth(); width < 32)
    bits = l.emit<arith::TruncIOp>(l.getIntegerType(width), bits);
  return l.emit<arith::BitcastOp>(type, bits);
}

template <typename Op>
static Values lowerRngBitGenerator(Lowering &l, Op op) {
  Generator generator{op.getState(), op.getOutput(),
                      op.getAlgorithm() == RngAlgorithm::Philox};
  Layout layout(l, generator);
  MixedSize length = l.size(generator.state, 0);
  auto advance = [&](const Scalars &indices) {
    Scalar steps =
        l.fromIndex(l.index(countElements(layout.counters)), l.getI64Type());
    Scalars next = advanceCounter(l, generator, steps);
    if (!generator.isPhilox)
      next[1] = readState(l, generator, length - 1);
    return l.choosePosition({readState(l, generator, 0), next[0], next[1]},
                            indices[0]);
  };
  Value state = l.map(op.getNextState().getType(), advance, length);
  Type type = generator.output.getType();
  if (llvm::is_contained(layout.shape, 0))
    return {state, l.empty(type, layout.shape)};
  auto draw = [&](const Scalars &indices) {
    return generate(l, generator, layout, indices);
  };
  return {state, l.map(type, draw, layout.shape)};
}

void addRandomLowerings(LoweringTable &table) {
  table.add(lowerRngBitGenerator<DynamicRngBitGeneratorOp>);
  table.add(lowerRngBitGenerator<RngBitGeneratorOp>);
}

} // namespace mlir::topt
