//===- Algorithms.cpp - Stable sorts of one row ---------------------------===//

#include "Conversion/Sort/Algorithms.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"

namespace mlir::topt {

static Type getPositionType(Lowering &l, const SortedRow &row) {
  return l.getIntegerType(row.length.isAtMost(INT32_MAX) ? 32 : 64);
}

/// Compares as a dictionary does.
static Scalar isLess(ArrayRef<Scalar> lhs, ArrayRef<Scalar> rhs) {
  Scalar less = lhs[0] < rhs[0];
  if (lhs.size() == 1)
    return less;
  return less |
         (eq(lhs[0], rhs[0]) & isLess(lhs.drop_front(), rhs.drop_front()));
}

void sortByCounting(Lowering &l, const SortedRow &row, int64_t capacity,
                    KeysFn keysAt) {
  Values stored;
  for (Scalar key : keysAt(l.index(0)))
    stored.push_back(l.scratch(capacity, key.getType()));
  l.loop(0, row.length, [&](Scalar i) { l.writeAll(stored, i, keysAt(i)); });
  auto load = [&](Scalar i) { return l.readAll(stored, i); };
  Type i32 = l.getI32Type();
  l.loop(0, row.length, [&](Scalar i) {
    Scalars keys = load(i);
    // It moves ahead of earlier, greater ones, and behind later, lesser ones.
    Scalar rank = l.fold(0, i, l.fromIndex(i, i32), [&](Scalar j, Scalar rank) {
      return rank - l.emit<arith::ExtUIOp>(i32, isLess(keys, load(j)));
    });
    rank = l.fold(i + 1, row.length, rank, [&](Scalar j, Scalar rank) {
      return rank + l.emit<arith::ExtUIOp>(i32, isLess(load(j), keys));
    });
    l.when(row.kept == row.length ? l.all({}) : rank < row.kept.getKnown(),
           [&] { row.place(i, l.toIndex(rank)); });
  });
}

namespace {

/// An item is an i64 with a word of a key above the position of its element, so
/// that one store moves both. The items go back and forth between the two
/// halves of one array.
class RadixSort {
public:
  RadixSort(Lowering &l, MixedSize capacity, KeysFn keysAt)
      : half(l.index(0)), l(l), capacity(capacity), keysAt(keysAt),
        i64(l.getI64Type()), items(l.scratch(capacity * 2, i64)),
        counts(l.scratch({wordBits / digitBits, buckets}, l.getI32Type())) {}

  /// Sorts the first `count` elements of the row if `isFirst`, and otherwise
  /// those that the first `count` items hold.
  void run(Scalar count, bool isFirst) {
    length = count;
    Scalars keys = keysAt(l.index(0));
    for (size_t key : llvm::reverse(llvm::seq(keys.size()))) {
      unsigned width = keys[key].getType().getIntOrFloatBitWidth();
      for (unsigned shift = 0; shift < width; shift += wordBits) {
        sortByWord({key, shift, std::min(width, wordBits)}, isFirst);
        isFirst = false;
      }
    }
  }

  /// Where the element was that now has the rank `i`.
  Scalar getPosition(Scalar i) {
    return l.toIndex(
        l.emit<arith::TruncIOp>(l.getI32Type(), l.read(items, half + i)));
  }
  void setPosition(Scalar i, Scalar position) {
    l.write(items, half + i, l.fromIndex(position, i64));
  }

  /// Where the items now start.
  Scalar half;

private:
  static constexpr unsigned wordBits = 32, digitBits = 8,
                            buckets = 1 << digitBits;

  struct Word {
    size_t key;
    unsigned shift, width;
  };

  /// As an unsigned number.
  Scalar readWord(Word word, Scalar position) {
    Scalar key = keysAt(position)[word.key];
    unsigned width = key.getType().getIntOrFloatBitWidth();
    key = key ^ llvm::minIntN(width);
    if (width > wordBits)
      return (key >> word.shift) & UINT32_MAX;
    return l.emit<arith::ExtUIOp>(i64, key);
  }

  /// Adds one to the count of the bucket of `item`, and gives what it was.
  Scalar bump(Scalar item, Scalar digit) {
    Scalar shift = l.fromIndex(digit * digitBits + wordBits, i64);
    Scalar bucket = l.toIndex((item >> shift) & (buckets - 1));
    Scalar count = l.read(counts, {digit, bucket});
    l.write(counts, {digit, bucket}, count + 1);
    return count;
  }

  /// Puts `word` in each item, and counts all its digits. Gives the bits in
  /// which any two words differ.
  Scalar loadWord(Word word, bool isFirst) {
    unsigned digits = word.width / digitBits;
    l.loopNest({digits, buckets},
               [&](const Scalars &at) { l.write(counts, at, 0); });
    Scalar sample =
        readWord(word, isFirst ? l.index(0) : getPosition(l.index(0)));
    return l.fold(0, length, l.constant(i64, 0),
                  [&](Scalar i, Scalar differing) {
                    Scalar position = isFirst ? i : getPosition(i);
                    Scalar bits = readWord(word, position);
                    Scalar item = bits << wordBits | l.fromIndex(position, i64);
                    l.write(items, half + i, item);
                    for (unsigned digit : llvm::seq(digits))
                      bump(item, l.index(digit));
                    return differing | (bits ^ sample);
                  });
  }

  void distribute(Scalar from, Scalar digit) {
    Scalar to = capacity - from;
    l.fold(0, buckets, l.constant(l.getI32Type(), 0),
           [&](Scalar bucket, Scalar start) {
             Scalar count = l.read(counts, {digit, bucket});
             l.write(counts, {digit, bucket}, start);
             return start + count;
           });
    l.loop(0, length, [&](Scalar i) {
      Scalar item = l.read(items, from + i);
      l.write(items, to + l.toIndex(bump(item, digit)), item);
    });
  }

  /// Stops at the digits that all words share, as small integers do.
  void sortByWord(Word word, bool isFirst) {
    half = l.loopWhile(
        {half, l.index(0), loadWord(word, isFirst)},
        [&](const Scalars &state) { return ne(state[2], 0); },
        [&](const Scalars &state) {
          Scalar from = state[0], digit = state[1], differing = state[2];
          distribute(from, digit);
          return Scalars{capacity - from, digit + 1, differing >> digitBits};
        })[0];
  }

  Lowering &l;
  MixedSize capacity;
  KeysFn keysAt;
  Type i64;
  Value items, counts;
  Scalar length;
};

} // namespace

void sortByRadix(Lowering &l, const SortedRow &row, KeysFn keysAt) {
  RadixSort sort(l, row.length, keysAt);
  sort.run(l.index(row.length), /*isFirst=*/true);
  l.loop(0, row.kept, [&](Scalar i) { row.place(sort.getPosition(i), i); });
}

void sortByFiltering(Lowering &l, const SortedRow &row, KeysFn keysAt) {
  constexpr int64_t block = 256;
  int64_t enough = 3 * row.kept.getKnown();
  RadixSort sort(l, enough + block, keysAt);
  // The state is where the items start, and how many there are.
  auto filterBlock = [&](Scalar begin, const Scalars &state) {
    sort.half = state[0];
    // All elements pass until the first sort.
    Scalar isOpen = begin < enough;
    Scalars worst = keysAt(l.choose(
        isOpen, [&] { return l.index(0); },
        [&] { return sort.getPosition(l.index(row.kept - 1)); }));
    Scalar end = minimum(begin + block, row.length);
    Scalar count = l.fold(begin, end, state[1], [&](Scalar i, Scalar count) {
      sort.setPosition(count, i);
      Scalar passes = isOpen | isLess(keysAt(i), worst);
      return count + l.emit<arith::IndexCastUIOp>(l.getIndexType(), passes);
    });
    return l.chooseAll((count >= enough) | eq(end, row.length),
                       [&] {
                         sort.run(count, /*isFirst=*/false);
                         return Scalars{sort.half, l.index(row.kept)};
                       },
                       [&] { return Scalars{state[0], count}; });
  };
  sort.half =
      l.foldAll(0, row.length, {l.index(0), l.index(0)}, filterBlock, block)[0];
  l.loop(0, row.kept, [&](Scalar i) { row.place(sort.getPosition(i), i); });
}

void sortByInsertion(Lowering &l, const SortedRow &row, KeysFn keysAt) {
  Type positionType = getPositionType(l, row);
  Value keys = l.scratch(row.kept, keysAt(l.index(0))[0].getType());
  Value positions = l.scratch(row.kept, positionType);
  // Overwrites `slot`, and moves those before it back as far as is needed.
  auto insert = [&](Scalar key, Scalar position, Scalar slot) {
    auto overtakes = [&](const Scalars &at) {
      return l.choose(
          at[0] > 0, [&] { return key < l.read(keys, at[0] - 1); },
          [&] { return l.constant(l.getI1Type(), 0); });
    };
    slot = l.loopWhile({slot}, overtakes, [&](const Scalars &at) {
      for (Value array : {keys, positions})
        l.write(array, at, l.read(array, at[0] - 1));
      return Scalars{at[0] - 1};
    })[0];
    l.write(keys, slot, key);
    l.write(positions, slot, l.fromIndex(position, positionType));
  };
  Scalar last = l.index(row.kept - 1);
  l.loop(0, row.kept, [&](Scalar i) { insert(keysAt(i)[0], i, i); });
  l.loop(row.kept, row.length, [&](Scalar i) {
    Scalar key = keysAt(i)[0];
    l.when(key < l.read(keys, last), [&] { insert(key, i, last); });
  });
  l.loop(0, row.kept,
         [&](Scalar i) { row.place(l.toIndex(l.read(positions, i)), i); });
}

void sortInRegisters(Lowering &l, const SortedRow &row, KeysFn keysAt) {
  int64_t kept = row.kept.getKnown();
  // `best` holds a key and then a position for each element.
  auto insert = [&](Scalar i, Scalars best) {
    Scalar key = keysAt(i)[0];
    Scalars moving = {key, l.fromIndex(i, getPositionType(l, row))};
    for (size_t slot = 0; slot < best.size(); slot += 2) {
      Scalar displaces = key < best[slot];
      for (size_t part : {0, 1}) {
        Scalar held = best[slot + part];
        best[slot + part] = select(displaces, moving[part], held);
        moving[part] = select(displaces, held, moving[part]);
      }
    }
    if (std::ssize(best) < 2 * kept)
      best.append(moving);
    return best;
  };
  Scalars best;
  for (int64_t i : llvm::seq(kept))
    best = insert(l.index(i), best);
  best = l.foldAll(row.kept, row.length, best, insert);
  for (int64_t i : llvm::seq(kept))
    row.place(l.toIndex(best[2 * i + 1]), l.index(i));
}

static Scalar countMergePasses(Lowering &l, MixedSize length) {
  if (length.isKnown())
    return l.index(llvm::Log2_64_Ceil(std::max<int64_t>(length.getKnown(), 1)));
  Scalar last = l.fromIndex(maximum(length - 1, 0), l.getI64Type());
  return l.toIndex(64 - l.emit<math::CountLeadingZerosOp>(last));
}

void sortByMerging(Lowering &l, const SortedRow &row,
                   function_ref<Scalar(Scalar, Scalar)> goesBefore) {
  MixedSize length = row.length;
  Scalar passes = countMergePasses(l, length);
  Type positionType = getPositionType(l, row);
  Value orders = l.scratch({2, length}, positionType);
  l.loop(0, length, [&](Scalar i) {
    l.write(orders, {l.index(0), i}, l.fromIndex(i, positionType));
  });
  l.loop(0, passes, [&](Scalar pass) {
    Scalar from = pass & 1, run = 1 << pass;
    auto merge = [&](Scalar begin, Scalar middle, Scalar end) {
      l.foldAll(
          begin, end, {begin, middle}, [&](Scalar out, const Scalars &heads) {
            // A spent run still offers an element, which is never taken.
            Scalar left = l.read(orders, {from, minimum(heads[0], length - 1)});
            Scalar right =
                l.read(orders, {from, minimum(heads[1], length - 1)});
            Scalar takeRight = (heads[1] < end) &
                               ((heads[0] >= middle) |
                                goesBefore(l.toIndex(right), l.toIndex(left)));
            l.write(orders, {from ^ 1, out}, select(takeRight, right, left));
            return Scalars{select(takeRight, heads[0], heads[0] + 1),
                           select(takeRight, heads[1] + 1, heads[1])};
          });
    };
    l.loop(0, ((length - 1) >> (pass + 1)) + 1, [&](Scalar pair) {
      Scalar begin = pair * run * 2;
      merge(begin, minimum(begin + run, length),
            minimum(begin + run * 2, length));
    });
  });
  l.loop(0, row.kept, [&](Scalar i) {
    row.place(l.toIndex(l.read(orders, {passes & 1, i})), i);
  });
}

} // namespace mlir::topt
