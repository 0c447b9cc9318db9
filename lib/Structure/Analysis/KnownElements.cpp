//===- KnownElements.cpp - The forward analysis ---------------------------===//

#include "Structure/Analysis/KnownElements.h"
#include "Transforms/Idioms/Idioms.h"

namespace mlir::topt::structure {

KnownBand KnownBand::along(int64_t dimension) const {
  if (dimension == column)
    return *this;
  return {Band::along(dimension), above, below};
}

bool KnownBand::hasDenseTaint() const {
  return llvm::any_of(llvm::concat<const Taint>(below, above),
                      [&](const Taint &taint) { return taint.spans(*this); });
}

std::optional<Taints> KnownBand::getCommonTaints() const {
  if (isLimited(false) && isLimited(true) && below != above)
    return std::nullopt;
  return isLimited(true) ? above : below;
}

const Profile *KnownElements::lookup(Value tensor) {
  auto type = dyn_cast<RankedTensorType>(tensor.getType());
  if (!type || llvm::count_if(type.getShape(), [](int64_t size) {
                 return size >= kLeastSide;
               }) < 2)
    return nullptr;
  Operation *op = tensor.getDefiningOp();
  if (!profiles.contains(tensor))
    record(tensor, op && op->getNumResults() == 1 && hasPlainShapes(op)
                       ? derive(op)
                       : std::nullopt);
  return profiles[tensor].get();
}

void KnownElements::record(Value tensor, std::optional<Profile> profile) {
  if (profile)
    profile = profile->along(std::max(profile->row, profile->column));
  profiles[tensor] = profile && profile->trim(shapeOf(tensor))
                         ? std::make_unique<Profile>(std::move(*profile))
                         : nullptr;
}

void KnownElements::forget(Block &block) {
  for (Value argument : block.getArguments())
    profiles.erase(argument);
  block.walk([&](Operation *op) {
    for (Value result : op->getResults())
      profiles.erase(result);
  });
}

/// The boolean scalar that `x` is or repeats, or null.
static Value getFlag(Value x) {
  if (auto broadcast = x.getDefiningOp<BroadcastOp>())
    x = broadcast.getOperand();
  return rankOf(x) == 0 ? x : Value();
}

/// For a `result` that is `mask` while `flag` is `setting`.
static void addSwitchedTails(Profile &result, const Profile &mask, Value flag,
                             bool setting) {
  SmallVector<Profile::Tail, 0> tails = mask.tails;
  // A fixed edge is a limit that takes 0 times a scalar.
  if (ArrayRef<Profile::Segment> all = mask.segments; all.size() > 1) {
    if (result.segments.front().piece != all.front().piece)
      tails.push_back({{false, flag, 0, all[1].first}, all.front().piece});
    if (result.segments.back().piece != all.back().piece)
      tails.push_back(
          {{true, flag, 0, all.back().first - 1}, all.back().piece});
  }
  for (auto &[limit, piece] : tails) {
    if (limit.flag || result.beyond(limit).value)
      continue;
    limit.flag = flag;
    limit.setting = setting;
    result.tails.push_back({limit, piece});
  }
}

/// For a mask that a scalar turns off, as in `(k < 0) | (j - i <= k)`.
static void addSwitchedTails(Profile &result, Operation *op,
                             ArrayRef<const Profile *> operands) {
  if (!isa<AndOp, OrOp, SelectOp>(op) ||
      !elementOf(op->getResult(0)).isInteger(1))
    return;
  bool isSelect = isa<SelectOp>(op);
  for (unsigned i : llvm::seq<unsigned>(isSelect, op->getNumOperands()))
    if (Value flag = getFlag(op->getOperand(isSelect ? 0 : 1 - i));
        flag && operands[i])
      addSwitchedTails(result, *operands[i], flag,
                       isSelect ? i == 1 : isa<AndOp>(op));
}

/// The selects that may make both sides of a subtraction the same tensor, as in
/// `a - triu(a)`.
static std::array<SelectOp, 2> findCancellingSelects(Operation *op) {
  if (!isa<SubOp>(op) || !elementOf(op->getResult(0)).isIntOrFloat())
    return {};
  return {op->getOperand(0).getDefiningOp<SelectOp>(),
          op->getOperand(1).getDefiningOp<SelectOp>()};
}

/// The difference that `op` takes, if its `selects` choose the same tensor
/// where their predicates are `choices`.
static Piece cancel(Operation *op, std::array<SelectOp, 2> selects,
                    ArrayRef<Piece> choices, bool assumeFinite) {
  std::array<Value, 2> sides{op->getOperand(0), op->getOperand(1)};
  for (auto [side, select, choice] : llvm::zip(sides, selects, choices))
    if (choice.value)
      side = isZero(choice.value) ? select.getOnFalse() : select.getOnTrue();
  if (sides[0] != sides[1])
    return {};
  Piece zero{zeroOf(sides[0])};
  if (isInexact(elementOf(sides[0])) && !assumeFinite)
    zero.taints.push_back(Taint::of(Taint::Kind::NotFinite, sides[0]));
  return zero;
}

std::optional<Profile> KnownElements::deriveElementwise(Operation *op) {
  // The operands, and then the predicates of these selects or null.
  SmallVector<Value, 5> inputs(op->getOperands());
  std::array<SelectOp, 2> selects = findCancellingSelects(op);
  for (SelectOp select : selects)
    inputs.push_back(select ? select.getPredicate() : Value());

  const Profile *lead = nullptr;
  SmallVector<const Profile *, 5> found;
  for (Value input : inputs) {
    const Profile *profile = input ? lookup(input) : nullptr;
    lead = lead ? lead : profile;
    if (profile &&
        (profile->row != lead->row || profile->column != lead->column))
      profile = nullptr;
    found.push_back(profile);
  }
  if (!lead)
    return std::nullopt;
  std::optional<Profile> stripe;
  if (isa<AndOp, OrOp>(op) && !(found[0] && found[1])) {
    unsigned side = bool(found[0]);
    stripe = recognizeStripe(inputs[side], {lead->row, lead->column});
    found[side] = stripe ? &*stripe : nullptr;
  }

  Sizes firsts;
  SmallVector<Limit> limits;
  for (const Profile *profile : found) {
    if (!profile)
      continue;
    firsts.append(profile->getFirsts());
    for (const Profile::Tail &tail : profile->tails)
      if (!llvm::is_contained(limits, tail.limit))
        limits.push_back(tail.limit);
  }
  auto evaluate = [&](function_ref<Piece(const Profile &)> pick) {
    SmallVector<Piece, 5> pieces;
    for (auto [input, profile] : llvm::zip(inputs, found))
      pieces.push_back(profile ? pick(*profile)
                       : input ? Piece::ofSplat(input)
                               : Piece());
    Piece piece =
        evaluatePiece(op, ArrayRef(pieces).drop_back(2), assumeFinite);
    return piece.value || !(selects[0] || selects[1])
               ? piece
               : cancel(op, selects, ArrayRef(pieces).take_back(2),
                        assumeFinite);
  };
  Profile result =
      Profile::tabulate(lead->row, lead->column, firsts, [&](int64_t offset) {
        return evaluate([&](const Profile &p) { return p.at(offset); });
      });
  for (const Limit &limit : limits)
    result.tails.push_back(
        {limit, evaluate([&](const Profile &p) { return p.beyond(limit); })});
  addSwitchedTails(result, op, found);
  return result;
}

static bool keepsValues(Type from, Type to) {
  return from == to ||
         (isa<FloatType>(from) && (to.isF32() || to.isF64()) &&
          from.getIntOrFloatBitWidth() < to.getIntOrFloatBitWidth());
}

static BandedFactor findFactorBand(KnownElements &known, const Factor &factor) {
  int64_t terms = factor.contracting[0];
  std::optional<KnownBand> band = known.findZeroBand(factor.value);
  // The folders make a constant of a band that they see to be empty.
  if (isZero(getSplatElement(factor.value)))
    for (int64_t row : llvm::seq(rankOf(factor.value)))
      if (factor.isFree(row) && shapeOf(factor.value)[row] >= kLeastSide)
        band = KnownBand{{row, terms, /*low=*/0, /*high=*/-1}};
  if (!band || !band->spans(terms) || !factor.isFree(band->along(terms).row))
    return {factor, std::nullopt};
  return {factor, band->along(terms)};
}

std::optional<std::array<BandedFactor, 2>>
KnownElements::findFactorBands(DotGeneralOp op) {
  Type element = elementOf(op);
  if (op.getLhsContractingDimensions().size() != 1 || element.isInteger(1) ||
      !keepsValues(elementOf(op.getLhs()), element) ||
      !keepsValues(elementOf(op.getRhs()), element))
    return std::nullopt;
  auto [lhs, rhs] = Factor::of(op);
  return {{findFactorBand(*this, lhs), findFactorBand(*this, rhs)}};
}

Band getProductBand(const BandedFactor &lhs, const BandedFactor &rhs) {
  auto add = [](int64_t first, int64_t second, int64_t none) {
    return first == none || second == none
               ? none
               : std::clamp(first + second, -kFar, kFar);
  };
  return {lhs.getResultRow(), rhs.getResultRow(),
          add(lhs.band->low, -rhs.band->high, -kFar),
          add(lhs.band->high, -rhs.band->low, kFar)};
}

std::optional<Profile> KnownElements::deriveProduct(DotGeneralOp op) {
  auto factors = findFactorBands(op);
  if (!factors || !(*factors)[0].band || !(*factors)[1].band)
    return std::nullopt;
  // Out there, each element of either factor meets a zero.
  Piece outside{zeroOf(op)};
  for (const BandedFactor &factor : *factors)
    if (isInexact(elementOf(op)) && (!assumeFinite || factor.band->isTainted()))
      outside.taints.push_back(
          Taint::at(Taint::Kind::NotFinite, factor.value,
                    withSize(factor.places, factor.getTermDimension(),
                             Taint::kAnywhere)));
  return Profile::around(getProductBand((*factors)[0], (*factors)[1]), outside);
}

std::optional<Profile> KnownElements::derive(Operation *op) {
  if (auto constant = dyn_cast<ConstantOp>(op))
    return recognizeConstant(constant);
  if (auto product = dyn_cast<DotGeneralOp>(op))
    return deriveProduct(product);
  if (auto compare = dyn_cast<CompareOp>(op))
    if (std::optional<Profile> mask = recognizeComparison(compare))
      return mask;
  if (isa<CompareOp, MaxOp, MinOp>(op))
    if (std::optional<Profile> taper = recognizeTaper(op))
      return taper;
  return isElementwise(op) ? deriveElementwise(op) : deriveMovement(*this, op);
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

std::optional<KnownBand> KnownElements::findBand(Value tensor,
                                                 Attribute value) {
  const Profile *profile = lookup(tensor);
  if (!profile)
    return std::nullopt;
  KnownBand band{{profile->row, profile->column}};
  ArrayRef<Profile::Segment> segments = profile->segments;
  if (segments.back().piece.value == value) {
    band.high = segments.size() == 1 ? -1 : segments.back().first - 1;
    band.above = segments.back().piece.taints;
  }
  if (segments.front().piece.value == value) {
    band.low = segments.size() == 1 ? 0 : segments[1].first;
    band.below = segments.front().piece.taints;
  }
  for (const auto &[limit, piece] : profile->tails) {
    Taints &taints = limit.isUpper ? band.above : band.below;
    if (piece.value != value ||
        (band.isLimited(limit.isUpper) && piece.taints != taints))
      continue;
    taints = piece.taints;
    band.limits.push_back(limit);
  }
  if (!band.isLimited(false) && !band.isLimited(true))
    return std::nullopt;
  return band;
}

std::optional<KnownBand> KnownElements::findZeroBand(Value tensor) {
  return findBand(tensor, zeroOf(tensor));
}

} // namespace mlir::topt::structure
