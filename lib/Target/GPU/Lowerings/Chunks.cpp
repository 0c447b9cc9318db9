//===- Chunks.cpp - Neighbouring rows of a tridiagonal system, summed up --===//

#include "Target/GPU/Lowerings/Chunks.h"

#include "Target/GPU/Lowerings/Lowerings.h"
#include "Target/GPU/Threads.h"

namespace mlir::topt {

enum Field : uint8_t { Before, After, Remainder, FirstConstant };

Scalars Ends::getFields() const {
  return llvm::to_vector<4>(llvm::concat<const Scalar>(before, after));
}

Chunk::Chunk(ArrayRef<Scalar> fields)
    : first(fields.take_front(fields.size() / 2)),
      last(fields.drop_back().take_back(fields.size() / 2)),
      risk(fields.back()) {}

Scalars Chunk::getFields() const {
  Scalars fields = first;
  fields.append(last);
  fields.push_back(risk);
  return fields;
}

Chunk Chunk::keepIf(Scalar condition) const {
  auto keep = [&](Dependence unknown) {
    for (auto [field, value] : llvm::enumerate(unknown))
      value = select(condition, value, field == Remainder ? 1 : 0);
    return unknown;
  };
  return {keep(first), keep(last), select(condition, risk, 0)};
}

/// A NaN is no risk: it reaches every unknown, whatever the method.
Chunk Chunk::of(const Equation &row) {
  auto isNumber = [](Scalar value) { return eq(value, value); };
  Scalar scale = 1 / row.main;
  Dependence unknown{-row.lower * scale, -row.upper * scale,
                     (row.main + row.lower + row.upper) * scale};
  Scalar isSafe = isDominant(row);
  isSafe = isSafe & hasFiniteSize(unknown[Remainder]);
  for (Scalar rhs : row.rhs) {
    unknown.push_back(rhs * scale);
    Scalar fits = hasFiniteSize(unknown.back());
    isSafe = isSafe & (fits | ~isNumber(rhs));
  }
  for (Scalar entry : {row.lower, row.main, row.upper})
    isSafe = isSafe | ~isNumber(entry);
  return {unknown, unknown,
          select(isSafe, 0, scale.emitter().constant(scale.getType(), 1))};
}

/// `outer`, with `inner` in place of its end `which`.
static Dependence substitute(const Dependence &outer, Field which,
                             const Dependence &inner) {
  Dependence result;
  for (auto [field, value] : llvm::enumerate(inner)) {
    Scalar term = outer[which] * value;
    result.push_back(field == which ? term : outer[field] + term);
  }
  return result;
}

static Scalars evaluate(const Dependence &unknown, const Ends &ends) {
  Scalars values;
  for (auto [constant, before, after] : llvm::zip_equal(
           llvm::drop_begin(unknown, FirstConstant), ends.before, ends.after))
    values.push_back(constant + unknown[Before] * before +
                     unknown[After] * after);
  return values;
}

Chunk JoinTree::join(const Chunk &left, const Chunk &right, Joint &joint) {
  const Dependence &above = left.last, &below = right.first;
  // This is 1 - above[After] * below[Before], which as such would cancel in a
  // long Laplacian.
  Scalar pivot = above[Before] + above[Remainder] +
                 above[After] * (below[After] + below[Remainder]);
  Scalar scale = 1 / pivot;
  joint.left = {above[Before] * scale, above[After] * below[After] * scale};
  for (size_t field : llvm::seq<size_t>(Remainder, above.size()))
    joint.left.push_back((above[field] + above[After] * below[field]) * scale);
  joint.right = substitute(below, Before, joint.left);
  // Only rounding gives a dominant system a zero pivot.
  return {substitute(left.first, After, joint.right),
          substitute(right.last, Before, joint.left),
          select(eq(pivot, 0), 1, left.risk + right.risk)};
}

Chunk JoinTree::joinLeaves(ArrayRef<Chunk> leaves,
                           MutableArrayRef<Joint> between) {
  if (between.empty())
    return leaves.front();
  size_t middle = between.size() / 2;
  Chunk left =
      joinLeaves(leaves.take_front(middle + 1), between.take_front(middle));
  Chunk right =
      joinLeaves(leaves.drop_front(middle + 1), between.drop_front(middle + 1));
  return join(left, right, between[middle]);
}

/// The `own` of the thread `distance` away. Within that distance, threads that
/// are `stride` apart have the same.
static Scalars exchange(Lowering &l, const Scalars &own, Scalar thread,
                        int64_t distance, int64_t stride) {
  if (distance < kWarpSize)
    return llvm::map_to_vector<4>(
        own, [&](Scalar field) { return shuffleXor(field, distance); });
  Value shared = emitSharedMemory(
      l, {std::ssize(own), kBlockSize / distance, stride}, own[0].getType());
  Scalar half = l.floorDiv(thread, distance), lane = l.mod(thread, stride);
  l.when(l.mod(thread, distance) < stride, [&] {
    for (auto [i, field] : llvm::enumerate(own))
      l.write(shared, {l.index(i), half, lane}, field);
  });
  emitBarrier(l);
  Scalar other = half + 1 - l.mod(half, 2) * 2;
  return llvm::map_to_vector<4>(llvm::seq(own.size()), [&](size_t i) {
    return l.read(shared, {l.index(i), other, lane});
  });
}

JoinTree::JoinTree(Lowering &l, ArrayRef<Chunk> leaves, Scalar thread,
                   int64_t team, int64_t stride)
    : joints(leaves.size() - 1), root(joinLeaves(leaves, joints)) {
  for (int64_t distance = stride; distance < team * stride; distance *= 2) {
    Scalars own = root.getFields();
    Scalars other = exchange(l, own, thread, distance, stride);
    Scalar isLeft = l.mod(thread, 2 * distance) < distance;
    Joint joint;
    root = join(Chunk(selectAll(isLeft, own, other)),
                Chunk(selectAll(isLeft, other, own)), joint);
    borders.push_back({isLeft, selectAll(isLeft, joint.right, joint.left)});
  }
}

void JoinTree::descend(ArrayRef<Joint> between, const Ends &ends,
                       SmallVectorImpl<Ends> &all) {
  if (between.empty())
    return all.push_back(ends);
  size_t middle = between.size() / 2;
  descend(between.take_front(middle),
          {ends.before, evaluate(between[middle].right, ends)}, all);
  descend(between.drop_front(middle + 1),
          {evaluate(between[middle].left, ends), ends.after}, all);
}

SmallVector<Ends> JoinTree::descend(Ends ends) const {
  for (const Border &border : llvm::reverse(borders)) {
    Scalars beyond = evaluate(border.beyond, ends);
    ends = {selectAll(border.isLeft, ends.before, beyond),
            selectAll(border.isLeft, beyond, ends.after)};
  }
  SmallVector<Ends> all;
  descend(joints, ends, all);
  return all;
}

} // namespace mlir::topt
