//===- Deprecated.cpp - Ops that StableHLO keeps for old programs ---------===//

#include "Import/Handlers/Builtins.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::topt;

static LogicalResult importBroadcast(ForeignOp &op) {
  Integers sizes = op.list("broadcast_sizes");
  if (!op.hasArity(1, 1) ||
      !op.require(llvm::none_of(sizes, [](int64_t n) { return n < 0; }),
                  "has a negative size"))
    return failure();
  int64_t added = std::ssize(sizes);
  GraphShape shape = sizes;
  shape.append(op.sizesOf(op.operands[0]));
  return op.replace(
      op.broadcast(op.operands[0], shape, sequence(added, std::ssize(shape))));
}

static LogicalResult importDot(ForeignOp &op) {
  if (!op.hasArity(2, 1))
    return failure();
  op.set("lhs_contracting_dimensions", Integers{rankOf(op.operands[0]) - 1});
  op.set("rhs_contracting_dimensions", Integers{0});
  return op.replace(createProduct(op, DotGeneralOp::getOperationName()));
}

static LogicalResult importTorchIndexSelect(ForeignOp &op) {
  int64_t dimension = op.integer("dim"), batch = op.integer("batch_dims");
  if (!op.hasArity(2, 1))
    return failure();
  int64_t rank = rankOf(op.operands[0]), indexRank = rankOf(op.operands[1]);
  dimension += dimension < 0 ? rank : 0;
  batch += batch < 0 ? indexRank : 0;
  if (!op.hasDimension(op.operands[0], dimension) ||
      !op.require(batch >= 0 && batch <= std::min(dimension, indexRank),
                  "has 'batch_dims' out of range"))
    return failure();
  GraphShape sizes = op.sizesOf(op.operands[0]);
  Integers offsets = sequence(batch, dimension);
  std::fill_n(sizes.begin(), batch, 1);
  sizes[dimension] = 1;
  int64_t added = indexRank - batch;
  offsets.append(sequence(dimension + added, rank - 1 + added));
  op.set("offset_dims", offsets);
  op.set("collapsed_slice_dims", Integers{dimension});
  op.set("operand_batching_dims", sequence(0, batch));
  op.set("start_indices_batching_dims", sequence(0, batch));
  op.set("start_index_map", Integers{dimension});
  op.setInteger("index_vector_dim", indexRank);
  if (sizes.isKnown()) {
    op.set("slice_sizes", sizes.getStatic());
    return op.become<GatherOp>();
  }
  GraphShape shape = op.sizesOf(op.operands[0]),
             indices = op.sizesOf(op.operands[1]);
  shape.insert(shape.erase(shape.begin() + dimension), indices.begin() + batch,
               indices.end());
  op.types[0] = shape.getType(elementOf(op.operands[0]));
  llvm::append_range(op.operands, shape.getOpen());
  return op.become<DynamicGatherOp>();
}

//===----------------------------------------------------------------------===//
// Einstein summation
//===----------------------------------------------------------------------===//

namespace {
/// A tensor with a letter for each dimension.
struct Labelled {
  Value value;
  std::string labels;

  int64_t find(char label) const {
    return static_cast<int64_t>(labels.find(label));
  }
  bool has(char label) const { return find(label) >= 0; }
};
} // namespace

static bool areDistinctLetters(StringRef labels) {
  return llvm::all_of(labels, [&](char label) {
    return llvm::isAlpha(label) && labels.count(label) == 1;
  });
}

static Labelled sumAllBut(ForeignOp &op, const Labelled &term, StringRef kept) {
  Integers summed;
  std::string labels;
  for (char label : term.labels)
    if (kept.contains(label))
      labels += label;
    else
      summed.push_back(term.find(label));
  return {summed.empty() ? term.value : op.sum(term.value, summed), labels};
}

static Labelled contract(ForeignOp &op, const Labelled &lhs,
                         const Labelled &rhs, StringRef output) {
  Integers lhsBatch, rhsBatch, lhsSummed, rhsSummed, shape;
  std::string batch, free;
  for (char label : lhs.labels) {
    if (!rhs.has(label)) {
      free += label;
      continue;
    }
    bool isBatch = output.contains(label);
    (isBatch ? lhsBatch : lhsSummed).push_back(lhs.find(label));
    (isBatch ? rhsBatch : rhsSummed).push_back(rhs.find(label));
    if (isBatch)
      batch += label;
  }
  llvm::copy_if(rhs.labels, std::back_inserter(free),
                [&](char label) { return !lhs.has(label); });
  for (char label : batch + free) {
    const Labelled &owner = lhs.has(label) ? lhs : rhs;
    shape.push_back(shapeOf(owner.value)[owner.find(label)]);
  }
  Type type = RankedTensorType::get(shape, getElementTypeOrSelf(op.types[0]));
  return {DotGeneralOp::create(op.b, op.loc, type, lhs.value, rhs.value,
                               lhsBatch, rhsBatch, lhsSummed, rhsSummed),
          batch + free};
}

static LogicalResult importEinsum(ForeignOp &op, size_t numOperands) {
  StringRef config = op.string("einsum_config");
  auto [inputs, output] = config.split("->");
  if (!op.hasArity(numOperands, 1))
    return failure();
  SmallVector<StringRef, 2> sides;
  inputs.split(sides, ',');
  SmallVector<Labelled, 2> terms;
  bool fits =
      config.contains("->") && areDistinctLetters(output) &&
      llvm::all_of(output, [&](char c) { return inputs.contains(c); }) &&
      sides.size() == numOperands;
  for (auto [value, labels] : llvm::zip(op.operands, sides)) {
    fits &= areDistinctLetters(labels) && std::ssize(labels) == rankOf(value);
    terms.push_back({value, labels.str()});
  }
  if (!op.require(fits, "needs a letter of its own for each dimension, as in "
                        "\"ab,bc->ac\", but has \"" +
                            config + "\""))
    return failure();
  Labelled result =
      numOperands == 1
          ? sumAllBut(op, terms[0], output)
          : contract(op,
                     sumAllBut(op, terms[0], terms[1].labels + output.str()),
                     sumAllBut(op, terms[1], terms[0].labels + output.str()),
                     output);
  Integers order;
  for (char label : output)
    order.push_back(result.find(label));
  return op.replace(op.transpose(result.value, order));
}

void Builtins::addDeprecated() {
  ops["stablehlo.broadcast"] = takingOpenSizes(importBroadcast);
  ops["stablehlo.dot"] = {Needs::Ranks, importDot};
  ops["stablehlo.torch_index_select"] = takingOpenSizes(importTorchIndexSelect);
  ops["stablehlo.einsum"] =
      takingOpenSizes([](ForeignOp &op) { return importEinsum(op, 2); });
  ops["stablehlo.unary_einsum"] =
      takingOpenSizes([](ForeignOp &op) { return importEinsum(op, 1); });
}
