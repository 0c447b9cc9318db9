//===- Chunks.h - Neighbouring rows of a tridiagonal system, summed up ----===//

#ifndef TENSOROPT_TARGET_GPU_LOWERINGS_CHUNKS_H
#define TENSOROPT_TARGET_GPU_LOWERINGS_CHUNKS_H

#include "Conversion/LinearAlgebra/Tridiagonal.h"

namespace mlir::topt {

/// The unknowns just outside a chunk, for each right-hand side.
struct Ends {
  Ends(Scalars before, Scalars after)
      : before(std::move(before)), after(std::move(after)) {}
  explicit Ends(ArrayRef<Scalar> fields)
      : before(fields.take_front(fields.size() / 2)),
        after(fields.take_back(fields.size() / 2)) {}
  Scalars getFields() const;

  Scalars before, after;
};

/// An unknown as a function of the ends: their two weights, what those lack of
/// adding up to 1, then a constant for each right-hand side.
using Dependence = Scalars;

struct Chunk {
  Chunk(Dependence first, Dependence last, Scalar risk)
      : first(std::move(first)), last(std::move(last)), risk(risk) {}
  explicit Chunk(ArrayRef<Scalar> fields);
  static Chunk of(const Equation &row);

  Scalars getFields() const;
  static int64_t countFields(int64_t columns) { return 2 * columns + 7; }
  /// Otherwise, a chunk whose unknowns are zero, and have no effect on any
  /// other.
  Chunk keepIf(Scalar condition) const;
  /// Whether its unknowns may be wrong.
  Scalar isUnsafe() const { return ne(risk, 0); }

  Dependence first, last;
  /// Of the elements' type, like all the other fields.
  Scalar risk;
};

/// Joins the leaves of a thread, and then the threads of a team. The members of
/// a team are `stride` apart in their block, all of which must take part.
class JoinTree {
public:
  JoinTree(Lowering &l, ArrayRef<Chunk> leaves, Scalar thread, int64_t team,
           int64_t stride);

  const Chunk &getRoot() const { return root; }
  /// From the ends of the root, those of each of this thread's leaves.
  SmallVector<Ends> descend(Ends ends) const;

private:
  /// The unknowns on either side of the place where two chunks meet.
  struct Joint {
    Dependence left, right;
  };
  /// Between this thread's half of a chunk and the other half.
  struct Border {
    Scalar isLeft;
    Dependence beyond;
  };

  static Chunk join(const Chunk &left, const Chunk &right, Joint &joint);
  Chunk joinLeaves(ArrayRef<Chunk> leaves, MutableArrayRef<Joint> between);
  static void descend(ArrayRef<Joint> between, const Ends &ends,
                      SmallVectorImpl<Ends> &all);

  SmallVector<Joint, 0> joints;
  SmallVector<Border, 0> borders;
  Chunk root;
};

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_GPU_LOWERINGS_CHUNKS_H
