//===- Movement.cpp - Known elements, through ops that move them ----------===//

#include "Dialect/Structure/StructureOps.h"
#include "Structure/Analysis/KnownElements.h"
#include "Transforms/Idioms/Idioms.h"

#include "llvm/ADT/TypeSwitch.h"

namespace mlir::topt::structure {

using MaybeProfile = std::optional<Profile>;

/// Forgets the pieces that have a taint for which `follow` gives false.
static Profile followTaints(Profile profile,
                            function_ref<bool(Taint &)> follow) {
  auto visit = [&](Piece &piece) {
    if (!llvm::all_of(piece.taints, follow))
      piece = {};
  };
  for (Profile::Segment &segment : profile.segments)
    visit(segment.piece);
  for (Profile::Tail &tail : profile.tails)
    visit(tail.piece);
  return profile;
}

static Profile forgetTainted(Profile profile) {
  return followTaints(std::move(profile), [](Taint &) { return false; });
}

/// Through a reshape that splits or joins the dimensions of a batch.
static void regroup(Taint &taint, ReshapeOp op, const Profile &input) {
  Taint::Regrouping step{taint.places, Sizes(shapeOf(op.getOperand())),
                         Sizes(shapeOf(op))};
  for (int64_t dimension : {input.row, input.column})
    if (!taint.variesAlong(dimension))
      step.from[dimension] = step.to[*toResultDimension(op, dimension)] = 1;
  taint.places.clear();
  for (auto [place, size] : llvm::enumerate(step.to))
    taint.places.push_back(size == 1 ? Taint::kNowhere
                                     : static_cast<int64_t>(place));
  taint.regroupings.push_back(step);
}

/// Through a transpose, a broadcast or a reshape.
static MaybeProfile deriveFrom(Operation *op, const Profile &input) {
  auto move = [&](int64_t &dimension) {
    if (dimension < 0)
      return true;
    dimension = toResultDimension(op, dimension).value_or(-1);
    return dimension >= 0;
  };
  Profile result = input;
  if (!move(result.row) || !move(result.column))
    return std::nullopt;
  return followTaints(std::move(result), [&](Taint &taint) {
    constexpr size_t kMostRegroupings = 4;
    if (Sizes places = taint.places; llvm::all_of(places, move))
      taint.places = places;
    else if (isa<ReshapeOp>(op) && taint.regroupings.size() < kMostRegroupings)
      regroup(taint, cast<ReshapeOp>(op), input);
    else
      return false;
    return true;
  });
}

static Profile shiftOffsets(Profile profile, int64_t shift) {
  for (Profile::Segment &segment : llvm::drop_begin(profile.segments))
    segment.first += shift;
  for (Profile::Tail &tail : profile.tails)
    tail.limit.shift += shift;
  return profile;
}

static MaybeProfile deriveFrom(SliceOp op, const Profile &input) {
  ArrayRef<int64_t> start = op.getStart(), stride = op.getStride();
  if (stride[input.row] != 1 || stride[input.column] != 1)
    return std::nullopt;
  auto narrow = [&](Taint &taint) {
    if (!taint.regroupings.empty())
      return false;
    for (auto [place, first, size] :
         llvm::zip(taint.places, taint.start, taint.sizes)) {
      if (place < 0)
        continue;
      if (stride[place] != 1)
        return false;
      first += start[place];
      size = shapeOf(op)[place];
      place = size == 1 ? Taint::kNowhere : place;
    }
    return true;
  };
  return followTaints(
      shiftOffsets(input, start[input.row] - start[input.column]), narrow);
}

/// Only of whole matrices.
static MaybeProfile deriveFrom(DynamicSliceOp op, const Profile &input) {
  auto isWhole = [&](int64_t dimension) {
    return dimension < 0 ||
           shapeOf(op)[dimension] == shapeOf(op.getOperand())[dimension];
  };
  if (!isWhole(input.row) || !isWhole(input.column))
    return std::nullopt;
  return followTaints(
      input, [&](Taint &taint) { return llvm::all_of(taint.places, isWhole); });
}

static MaybeProfile deriveFrom(ReverseOp op, const Profile &input) {
  bool flips = llvm::is_contained(op.getDimensions(), input.row);
  if (flips != llvm::is_contained(op.getDimensions(), input.column))
    return std::nullopt;
  Profile result = forgetTainted(input);
  if (!flips)
    return result;
  result = result.along(input.row);
  std::swap(result.row, result.column);
  return shiftOffsets(result,
                      shapeOf(op)[input.column] - shapeOf(op)[input.row]);
}

/// Only a sum of whole matrices, which keeps their zeros.
static MaybeProfile deriveFrom(ReduceOp op, const Profile &input) {
  Sizes kept = otherDimensions(rankOf(op.getInputs()[0]), op.getDimensions());
  int64_t row = positionIn(kept, input.row);
  int64_t column = positionIn(kept, input.column);
  if (getCombine(op) != Combine::Add ||
      !isZero(getSplatElement(op.getInits()[0])) ||
      std::max(row, column) == std::ssize(kept))
    return std::nullopt;
  Piece zero{zeroOf(op.getResult(0))};
  return Profile::tabulate(row, column, input.getFirsts(), [&](int64_t offset) {
    return input.at(offset) == zero ? zero : Piece();
  });
}

namespace {
/// A tensor that is put together of parts. A diagonal is known if all the parts
/// that meet it agree.
class Mosaic {
public:
  Mosaic(int64_t row, int64_t column) : row(row), column(column) {}

  /// `own` is the profile of `tensor`, or null.
  void add(Value tensor, const Profile *own, ArrayRef<int64_t> origin) {
    Profile profile{row, column, {{-kFar, Piece::ofSplat(tensor)}}};
    if (own && own->row == row && own->column == column)
      profile = forgetTainted(*own);
    int64_t shift = origin[column] - origin[row];
    addPart({shiftOffsets(profile, shift), shift + 1 - shapeOf(tensor)[row],
             shift + shapeOf(tensor)[column] - 1});
  }

  /// For a part that may be anywhere.
  void addBackground(const Piece &piece) {
    addPart({{row, column, {{-kFar, piece}}}, -kFar, kFar});
  }

  Profile finish() const {
    return Profile::tabulate(row, column, firsts, [&](int64_t offset) {
      std::optional<Piece> common;
      for (const Part &part : parts)
        if (offset >= part.low && offset <= part.high)
          common = !common || *common == part.profile.at(offset)
                       ? part.profile.at(offset)
                       : Piece();
      return common.value_or(Piece());
    });
  }

private:
  struct Part {
    Profile profile;
    int64_t low, high;
  };

  void addPart(Part part) {
    firsts.append(part.profile.getFirsts());
    firsts.append({part.low, part.high + 1});
    parts.push_back(std::move(part));
  }

  int64_t row, column;
  SmallVector<Part, 2> parts;
  Sizes firsts;
};
} // namespace

static MaybeProfile assemble(KnownElements &known, PadOp op) {
  Value x = op.getOperand();
  const Profile *input = known.lookup(x);
  int64_t row = input ? input->row : rankOf(x) - 2;
  int64_t column = input ? input->column : row + 1;
  // A padded dense matrix is better off with the dense kernels.
  bool isDense =
      !input && std::min(shapeOf(x)[row], shapeOf(x)[column]) >= kLeastSide;
  if (isDense || op.getInterior()[row] != 0 || op.getInterior()[column] != 0 ||
      llvm::any_of(op.getLow(), [](int64_t low) {
        return low < -kMostSide || low > kMostSide;
      }))
    return std::nullopt;
  Mosaic mosaic(row, column);
  mosaic.add(x, input, op.getLow());
  mosaic.addBackground(Piece::ofSplat(op.getPaddingValue()));
  return mosaic.finish();
}

/// Also of a slice that is too thin to have one of its own, as `roll` takes.
static MaybeProfile derivePart(KnownElements &known, Value part) {
  if (const Profile *profile = known.lookup(part))
    return *profile;
  auto slice = part.getDefiningOp<SliceOp>();
  const Profile *whole = slice && hasPlainShapes(slice)
                             ? known.lookup(slice.getOperand())
                             : nullptr;
  return whole ? deriveFrom(slice, *whole) : std::nullopt;
}

static MaybeProfile assemble(KnownElements &known, ConcatenateOp op) {
  // Each diagonal is looked up in each part.
  constexpr size_t kMostParts = 32;
  const Profile *lead = nullptr;
  for (Value input : op.getInputs())
    lead = lead ? lead : known.lookup(input);
  if (!lead || op.getInputs().size() > kMostParts)
    return std::nullopt;
  Mosaic mosaic(lead->row, lead->column);
  Sizes origin(rankOf(op));
  for (Value input : op.getInputs()) {
    MaybeProfile part = derivePart(known, input);
    mosaic.add(input, part ? &*part : nullptr, origin);
    origin[op.getDimension()] += shapeOf(input)[op.getDimension()];
  }
  return mosaic.finish();
}

static MaybeProfile deriveShear(ShearOp op) {
  if (op.getSlope() != -1)
    return std::nullopt;
  Band band{op.getRow(), op.getColumn(), -op.getShift()};
  band.high = band.low + shapeOf(op.getInput())[band.column] - 1;
  return Profile::around(band, {op.getPadding()});
}

static MaybeProfile deriveDiag(DiagOp op) {
  int64_t row = op.getBatchDims(), offset = op.getOffset();
  if (rankOf(op) != row + 2)
    return std::nullopt;
  Piece zero{zeroOf(op)};
  Piece inside = Piece::ofSplat(op.getInput());
  return Profile{
      row, row + 1, {{-kFar, zero}, {offset, inside}, {offset + 1, zero}}};
}

static Profile assemble(KnownElements &known, BandPartOp op) {
  const Profile *input = known.lookup(op.getInput());
  Band band = getBand(op);
  Profile inside{
      band.row, band.column, {{-kFar, Piece::ofSplat(op.getInput())}}};
  if (input && input->row == band.row)
    inside = *input;
  Piece zero{zeroOf(op)};
  Sizes firsts = inside.getFirsts();
  firsts.append({band.low, band.high + 1});
  Profile result =
      Profile::tabulate(band.row, band.column, firsts, [&](int64_t offset) {
        const Piece &piece = inside.at(offset);
        if (offset < band.low || offset > band.high)
          return zero;
        return band.limits.empty() || piece == zero ? piece : Piece();
      });
  for (const Limit &limit : band.limits)
    result.tails.push_back({limit, zero});
  return result;
}

MaybeProfile deriveMovement(KnownElements &known, Operation *op) {
  return llvm::TypeSwitch<Operation *, MaybeProfile>(op)
      .Case<BroadcastOp, DynamicSliceOp, ReduceOp, ReshapeOp, ReverseOp,
            SliceOp, TransposeOp>([&](auto op) {
        const Profile *input = known.lookup(op->getOperand(0));
        return input ? deriveFrom(op, *input) : std::nullopt;
      })
      .Case<BandPartOp, ConcatenateOp, PadOp>(
          [&](auto op) { return assemble(known, op); })
      .Case<ScatterOp>(recognizeScatter)
      .Case<ShearOp>(deriveShear)
      .Case<DiagOp>(deriveDiag)
      .Default(std::nullopt);
}

} // namespace mlir::topt::structure
