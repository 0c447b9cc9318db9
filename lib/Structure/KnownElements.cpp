//===- KnownElements.cpp - The forward analysis ---------------------------===//

#include "Structure/KnownElements.h"

#include "Dialect/Constants.h"

namespace mlir::topt::structure {

const Profile *KnownElements::lookup(Value tensor) {
  Operation *op = tensor.getDefiningOp();
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!op || !type || llvm::count_if(type.getShape(), [](int64_t size) {
                        return size >= kLeastSide;
                      }) < 2)
    return nullptr;
  if (!profiles.contains(tensor))
    record(tensor, hasPlainShapes(op) ? derive(op) : std::nullopt);
  return profiles[tensor].get();
}

void KnownElements::record(Value tensor, std::optional<Profile> profile) {
  if (profile)
    profile = profile->along(std::max(profile->row, profile->column));
  profiles[tensor] = profile && profile->trim(shapeOf(tensor))
                         ? std::make_unique<Profile>(std::move(*profile))
                         : nullptr;
}

static void forEachPiece(Profile &profile, function_ref<void(Piece &)> visit) {
  for (Profile::Segment &segment : profile.segments)
    visit(segment.piece);
  for (Profile::Tail &tail : profile.tails)
    visit(tail.piece);
}

/// Through a transpose, a broadcast or a reshape.
static std::optional<Profile> rearrange(Operation *op, Profile profile) {
  auto move = [&](int64_t &dimension) {
    if (dimension < 0)
      return true;
    dimension = toResultDimension(op, dimension).value_or(-1);
    return dimension >= 0;
  };
  if (!move(profile.row) || !move(profile.column))
    return std::nullopt;
  forEachPiece(profile, [&](Piece &piece) {
    if (!llvm::all_of(piece.taints, [&](Taint &taint) {
          return llvm::all_of(taint.dimensions, move);
        }))
      piece = {};
  });
  return profile;
}

/// For a tensor whose element at `origin` comes first. Taints do not follow.
static Profile moveOrigin(Profile profile, ArrayRef<int64_t> origin) {
  int64_t shift = origin[profile.row] - origin[profile.column];
  for (Profile::Segment &segment : llvm::drop_begin(profile.segments))
    segment.first += shift;
  for (Profile::Tail &tail : profile.tails)
    tail.limit.shift += shift;
  forEachPiece(profile, [](Piece &piece) {
    if (!piece.taints.empty())
      piece = {};
  });
  return profile;
}

static std::optional<Profile> deriveDiag(DiagOp op) {
  int64_t row = op.getBatchDims(), offset = op.getOffset();
  if (rankOf(op) != row + 2)
    return std::nullopt;
  Piece zero{makeElement(elementOf(op), 0)};
  Piece inside{getSplatElement(op.getInput())};
  return Profile{
      row, row + 1, {{-kFar, zero}, {offset, inside}, {offset + 1, zero}}};
}

static Profile deriveBandPart(BandPartOp op, const Profile *input) {
  int64_t row = rankOf(op) - 2, column = row + 1;
  Profile inside{row, column, {{-kFar, {getSplatElement(op.getInput())}}}};
  if (input && input->row == row)
    inside = *input;
  auto getWidth = [](Value bound) {
    int64_t width = getSplatInteger(bound).value_or(-1);
    return width < 0 ? kFar : std::min(width, kFar);
  };
  int64_t low = -getWidth(op.getNumLower()), high = getWidth(op.getNumUpper());
  bool isStatic =
      getSplatElement(op.getNumLower()) && getSplatElement(op.getNumUpper());
  Piece zero{makeElement(elementOf(op), 0)};
  Sizes firsts = inside.getFirsts();
  firsts.append({low, high + 1});
  Profile result = Profile::tabulate(row, column, firsts, [&](int64_t offset) {
    if (offset < low || offset > high)
      return zero;
    return isStatic || inside.at(offset) == zero ? inside.at(offset) : Piece();
  });
  if (!getSplatElement(op.getNumLower()))
    result.tails.push_back({{false, op.getNumLower(), -1, 0, 0}, zero});
  if (!getSplatElement(op.getNumUpper()))
    result.tails.push_back({{true, op.getNumUpper(), 1, 0, 0}, zero});
  return result;
}

std::optional<Profile> KnownElements::deriveElementwise(Operation *op) {
  const Profile *lead = nullptr;
  SmallVector<const Profile *, 3> operands;
  Sizes firsts;
  for (Value operand : op->getOperands()) {
    const Profile *profile = lookup(operand);
    lead = lead ? lead : profile;
    if (profile &&
        (profile->row != lead->row || profile->column != lead->column))
      profile = nullptr;
    if (profile)
      firsts.append(profile->getFirsts());
    operands.push_back(profile);
  }
  if (!lead)
    return std::nullopt;
  auto evaluate = [&](function_ref<Piece(const Profile &)> pick) {
    SmallVector<Piece, 3> pieces;
    for (auto [operand, profile] : llvm::zip(op->getOperands(), operands))
      pieces.push_back(profile ? pick(*profile)
                               : Piece{getSplatElement(operand)});
    return evaluatePiece(op, pieces, assumeFinite);
  };
  Profile result =
      Profile::tabulate(lead->row, lead->column, firsts, [&](int64_t offset) {
        return evaluate([&](const Profile &p) { return p.at(offset); });
      });

  SmallVector<Limit> limits;
  for (const Profile *profile : operands)
    if (profile)
      for (const Profile::Tail &tail : profile->tails)
        if (!llvm::is_contained(limits, tail.limit))
          limits.push_back(tail.limit);
  for (const Limit &limit : limits)
    result.tails.push_back({limit, evaluate([&](const Profile &profile) {
                              for (const Profile::Tail &tail : profile.tails)
                                if (tail.limit == limit)
                                  return tail.piece;
                              return Piece();
                            })});
  return result;
}

std::optional<Profile> KnownElements::derive(Operation *op) {
  if (auto constant = dyn_cast<ConstantOp>(op))
    return recognizeConstant(constant);
  if (auto diag = dyn_cast<DiagOp>(op))
    return deriveDiag(diag);
  if (auto band = dyn_cast<BandPartOp>(op))
    return deriveBandPart(band, lookup(band.getInput()));
  if (auto compare = dyn_cast<CompareOp>(op))
    if (std::optional<Profile> mask = recognizeComparison(compare))
      return mask;
  if (isElementwise(op))
    return deriveElementwise(op);

  if (!isa<BroadcastOp, ReshapeOp, SliceOp, TransposeOp>(op))
    return std::nullopt;
  const Profile *input = lookup(op->getOperand(0));
  if (!input)
    return std::nullopt;
  auto slice = dyn_cast<SliceOp>(op);
  if (!slice)
    return rearrange(op, *input);
  if (slice.getStride()[input->row] != 1 ||
      slice.getStride()[input->column] != 1)
    return std::nullopt;
  return moveOrigin(*input, slice.getStart());
}

SmallVector<Piece> KnownElements::getOuterPieces(Value tensor) {
  const Profile *profile = lookup(tensor);
  if (!profile)
    return {};
  SmallVector<Piece> pieces{profile->segments.front().piece,
                            profile->segments.back().piece};
  for (const Profile::Tail &tail : profile->tails)
    pieces.push_back(tail.piece);
  llvm::erase_if(pieces, [](const Piece &piece) { return !piece.value; });
  return pieces;
}

static KnownBand getBandWithin(const Profile &profile, const Piece &outside) {
  KnownBand band{{profile.row, profile.column}, outside.taints};
  ArrayRef<Profile::Segment> segments = profile.segments;
  if (segments.back().piece == outside)
    band.high = segments.size() == 1 ? -1 : segments.back().first - 1;
  if (segments.front().piece == outside)
    band.low = segments.size() == 1 ? 0 : segments[1].first;
  for (const Profile::Tail &tail : profile.tails)
    if (tail.piece == outside)
      band.limits.push_back(tail.limit);
  return band;
}

std::optional<KnownBand> KnownElements::findBand(Value tensor,
                                                 Attribute value) {
  std::optional<KnownBand> best;
  for (const Piece &piece : getOuterPieces(tensor)) {
    if (piece.value != value)
      continue;
    KnownBand band = getBandWithin(*lookup(tensor), piece);
    ArrayRef<int64_t> shape = shapeOf(tensor);
    if (!best || band.getDensity(shape) < best->getDensity(shape))
      best = band;
  }
  return best;
}

std::optional<KnownBand> KnownElements::findZeroBand(Value tensor) {
  return findBand(tensor, makeElement(elementOf(tensor), 0));
}

} // namespace mlir::topt::structure
