//===- Keys.h - Comparators that only compare integer keys ----------------===//

#ifndef TENSOROPT_CONVERSION_SORT_KEYS_H
#define TENSOROPT_CONVERSION_SORT_KEYS_H

#include "Conversion/Lowering.h"

namespace mlir::topt {

/// An integer of at least 8 bits whose signed order is the order of `value` as
/// the topt type `type`. For floats, that is the total order.
Scalar toSortKey(Scalar value, Type type);

/// A comparator that computes the same keys from each of two elements, and
/// compares them as a dictionary does. JAX writes no other kind.
class KeyedComparator {
public:
  static std::optional<KeyedComparator> match(Region &comparator);

  /// The keys of an element, given one scalar of each input. The first is the
  /// most significant, and each ascends as a signed integer.
  Scalars emitKeys(Lowering &l, const Scalars &element) const;

  bool hasOneKey() const { return keys.size() == 1; }

  struct Key {
    /// As computed from the first element, and from the second.
    Value first, second;
    bool descends;
  };

private:
  explicit KeyedComparator(Region &comparator) : comparator(&comparator) {}

  bool matchOrder(Value before);
  std::optional<Key> matchKey(Value test);
  bool areMirrored(Value first, Value second);

  Region *comparator;
  SmallVector<Key> keys;
  DenseMap<std::pair<Value, Value>, bool> mirrored;
};

} // namespace mlir::topt

#endif // TENSOROPT_CONVERSION_SORT_KEYS_H
