//===- ShortRecords.cpp - Several short records in each vector ------------===//
//
// When pixels are flipped or skipped, the loop over pixels cannot run as one
// with the lanes over their three channels. But the result is still written in
// order, and where its elements come from repeats every few vectors. So each
// vector of the result is a fixed shuffle of a few windows of the operand.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Vectorize/Indices.h"
#include "Target/CPU/Vectorize/StepLoops.h"
#include "Target/CPU/Vectorize/VectorEmitter.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

#include <numeric>

namespace mlir::topt::vectorize {

/// The body is emitted up to once for each field.
static constexpr int64_t kMaxFields = 8;

namespace {

/// An index of the form `origin + record * pitch + field * stride`.
struct Pattern {
  LinearForm origin;
  int64_t pitch, stride;
};

/// The loads that one vector is picked from.
struct Windows {
  int64_t size;
  SmallVector<int64_t> starts;
  /// Of each lane, in the windows laid end to end.
  SmallVector<int64_t> positions;
};

class RecordLoop {
public:
  RecordLoop(scf::ForOp loop, kernel::LanesOp lanes, int64_t fields,
             const CpuModel &target)
      : e(loop, target), loop(loop), lanes(lanes), fields(fields) {}

  /// Whether the body is only accesses in patterns and arithmetic on what they
  /// load, and is faster in steps.
  bool plan();
  void emitStep(Scalar first);

  VectorEmitter e;
  /// In a step: the fewest that fill whole vectors.
  int64_t records = 0;

private:
  bool collect(Operation *op);
  bool collectAccess(const Access &access);
  int64_t chooseVectorLanes() const;
  int64_t getParts() const { return records * fields / vectorLanes; }
  Windows findWindows(const Pattern &pattern, int64_t part) const;
  Scalar getStart(Operation *access, Scalar first);
  Scalar emitLoad(const Access &load, Scalar start, int64_t part);

  scf::ForOp loop;
  kernel::LanesOp lanes;
  int64_t fields, vectorLanes = 0;
  /// All of the body but its index arithmetic.
  SetVector<Operation *> ops;
  DenseMap<Operation *, Pattern> patterns;
};

} // namespace

bool RecordLoop::collectAccess(const Access &access) {
  LinearForm form = LinearForm::of(access.index);
  auto take = [&](Value index) {
    int64_t factor = form.terms.lookup(index);
    form.terms.erase(index);
    return factor;
  };
  int64_t pitch = take(loop.getInductionVar()), stride = take(lanes.getIndex());
  patterns[access.op] = {form, pitch, stride};
  auto isInvariant = [&](Value value) {
    return loop.isDefinedOutsideOfLoop(value);
  };
  Type element = access.getType().getElementType();
  if (!isInvariant(access.buffer) || !element.isIntOrFloat() ||
      getBitWidth(element) < 8 || !llvm::isInt<32>(pitch) ||
      !llvm::isInt<32>(stride) ||
      !llvm::all_of(llvm::make_first_range(form.terms), isInvariant))
    return false;
  // Steps reorder the iterations, and the last repeats some.
  auto interferes = [&](const Access &other) {
    return other.op != access.op && mayAlias(other.buffer, access.buffer);
  };
  return !access.isStore() || (pitch == fields && stride == 1 &&
                               llvm::none_of(getAccesses(loop), interferes));
}

bool RecordLoop::collect(Operation *op) {
  if (op == lanes || op->hasTrait<OpTrait::IsTerminator>())
    return true;
  auto hasVector = [&](Value value) {
    return value.getType().isIntOrFloat() &&
           (loop.isDefinedOutsideOfLoop(value) ||
            ops.contains(value.getDefiningOp()));
  };
  if (std::optional<Access> access = Access::of(op))
    return collectAccess(*access) &&
           (!access->isStore() || hasVector(access->stored)) && ops.insert(op);
  if (op->getNumResults() != 1 || !OpTrait::hasElementwiseMappableTraits(op))
    return false;
  Type type = op->getResult(0).getType();
  return type.isIndex() ||
         (type.isIntOrFloat() && llvm::all_of(op->getOperands(), hasVector) &&
          ops.insert(op));
}

int64_t RecordLoop::chooseVectorLanes() const {
  int64_t most = e.target.vectorBits;
  for (Operation *op : ops) {
    std::optional<Access> access = Access::of(op);
    int64_t bits =
        getBitWidth(access ? access->getType() : op->getResult(0).getType());
    bool isNarrow = access && bits < 32;
    most = std::min(
        most, (isNarrow ? e.target.shuffleBits : e.target.vectorBits) / bits);
  }
  return llvm::bit_floor<uint64_t>(most);
}

Windows RecordLoop::findWindows(const Pattern &pattern, int64_t part) const {
  auto offsets =
      llvm::map_to_vector(llvm::seq(records * fields), [&](int64_t i) {
        return i / fields * pattern.pitch + i % fields * pattern.stride;
      });
  // Whatever lies between two elements that are read is safe to read.
  int64_t end = *llvm::max_element(offsets) + 1;
  Windows windows{std::min(vectorLanes, end - *llvm::min_element(offsets))};
  ArrayRef wanted = ArrayRef(offsets).slice(part * vectorLanes, vectorLanes);
  SmallVector<int64_t> ascending(wanted);
  llvm::sort(ascending);
  for (int64_t offset : ascending)
    if (windows.starts.empty() ||
        offset >= windows.starts.back() + windows.size)
      windows.starts.push_back(std::min(offset, end - windows.size));
  for (int64_t offset : wanted) {
    int64_t *start = llvm::upper_bound(windows.starts, offset) - 1;
    windows.positions.push_back((start - windows.starts.begin()) * vectorLanes +
                                offset - *start);
  }
  return windows;
}

bool RecordLoop::plan() {
  auto visit = [&](Operation *op) {
    return collect(op) ? WalkResult::advance() : WalkResult::interrupt();
  };
  if (loop.getBody()->walk(visit).wasInterrupted() || ops.empty())
    return false;
  vectorLanes = chooseVectorLanes();
  if (vectorLanes <= fields)
    return false;
  records = vectorLanes / std::gcd(vectorLanes, fields);
  // With more than a window for each record, nothing is gained.
  return llvm::all_of(patterns, [&](const auto &entry) {
    int64_t windows = 0;
    for (int64_t part : llvm::seq(getParts()))
      windows += std::ssize(findWindows(entry.second, part).starts);
    return windows <= records;
  });
}

Scalar RecordLoop::getStart(Operation *access, Scalar first) {
  const Pattern &pattern = patterns.at(access);
  Scalar start = first * pattern.pitch;
  for (auto [term, factor] : pattern.origin.terms)
    start = start + e.wrap(term) * factor;
  return start + pattern.origin.constant;
}

Scalar RecordLoop::emitLoad(const Access &load, Scalar start, int64_t part) {
  Windows windows = findWindows(patterns.at(load.op), part);
  Scalars loaded;
  for (int64_t offset : windows.starts)
    loaded.push_back(
        e.load(load.buffer, start + offset, vectorLanes, Mask{windows.size}));
  return e.pick(loaded, windows.positions);
}

void RecordLoop::emitStep(Scalar first) {
  SmallVector<DenseMap<Value, Scalar>> vectors(getParts());
  for (Operation *op : ops) {
    e.setLoc(op->getLoc());
    std::optional<Access> access = Access::of(op);
    Scalar start = access ? getStart(op, first) : Scalar();
    for (int64_t part : llvm::seq(getParts())) {
      auto getVector = [&](Value value) {
        Scalar known = vectors[part].lookup(value);
        return known ? known : e.splat(value, vectorLanes);
      };
      if (access && access->isStore()) {
        e.store(access->buffer, start + part * vectorLanes,
                getVector(access->stored));
        continue;
      }
      Value result = op->getResult(0);
      if (access) {
        vectors[part][result] = emitLoad(*access, start, part);
        continue;
      }
      vectors[part][result] = e.wrap(
          e.OpBuilder::create(
               op->getLoc(), op->getName().getIdentifier(),
               toValues(llvm::map_to_vector(op->getOperands(), getVector)),
               VectorType::get(vectorLanes, result.getType()), op->getAttrs())
              ->getResult(0));
    }
  }
}

bool vectorizeAcrossRecords(kernel::LanesOp lanes, const CpuModel &target) {
  auto loop = dyn_cast<scf::ForOp>(lanes->getParentOp());
  int64_t fields = getConstantIntValue(lanes.getEnd()).value_or(0);
  if (!loop || loop.getNumResults() != 0 || loop.getConstantStep() != 1 ||
      loop.getUnsignedCmp() || !loop.getInductionVar().getType().isIndex() ||
      lanes.getNumResults() != 0 || !isZeroInteger(lanes.getBegin()) ||
      fields < 2 || fields > std::min<int64_t>(kMaxFields, lanes.getWidth()))
    return false;
  moveLoopInvariantCode(loop);
  RecordLoop steps(loop, lanes, fields, target);
  std::optional<int64_t> trips =
      getDistance(loop.getLowerBound(), loop.getUpperBound());
  if (!steps.plan() || (trips && *trips < steps.records))
    return false;

  Emitter &e = steps.e;
  int64_t records = steps.records;
  Scalar begin = e.wrap(loop.getLowerBound());
  if (trips) {
    // The last step overlaps the one before.
    auto step = [&](Scalar done) {
      steps.emitStep(begin + minimum(done, *trips - records));
    };
    e.loop(0, *trips, step, records);
    loop.erase();
    return true;
  }
  Scalar count = maximum(e.wrap(loop.getUpperBound()) - begin, 0) & -records;
  e.loop(0, count, [&](Scalar done) { steps.emitStep(begin + done); }, records);
  loop.setLowerBound(begin + count);
  return false;
}

} // namespace mlir::topt::vectorize
