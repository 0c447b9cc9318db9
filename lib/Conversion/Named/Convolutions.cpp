//===- Convolutions.cpp - convolution as one of linalg's ------------------===//

#include "Conversion/Named/Named.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::topt::named {
namespace {

/// What a dimension runs over. Spatial dimension `i` is `Spatial + i`.
enum Role : int64_t { Batch, Group, Channel, Filter, Spatial };

/// A named op, with the roles of its operands' dimensions as in `kRoleLetters`.
/// An `s` stands for all spatial ones.
struct Form {
  int64_t spatialRank;
  StringLiteral input, kernel, output;
  WindowOpFn create;
};

constexpr StringLiteral kRoleLetters = "ngcfs";

constexpr Form kForms[] = {
    {1, "nsc", "scf", "nsf", slide<linalg::Conv1DNwcWcfOp>},
    {1, "ncs", "fcs", "nfs", slide<linalg::Conv1DNcwFcwOp>},
    {1, "nsg", "sg", "nsg", slide<linalg::DepthwiseConv1DNwcWcOp>},
    {1, "ngs", "gs", "ngs", slide<linalg::DepthwiseConv1DNcwCwOp>},
    {1, "nsg", "sgf", "nsgf", slide<linalg::DepthwiseConv1DNwcWcmOp>},
    {2, "nsc", "scf", "nsf", slide<linalg::Conv2DNhwcHwcfOp>},
    {2, "nsc", "fsc", "nsf", slide<linalg::Conv2DNhwcFhwcOp>},
    {2, "ncs", "fcs", "nfs", slide<linalg::Conv2DNchwFchwOp>},
    {2, "nsg", "sg", "nsg", slide<linalg::DepthwiseConv2DNhwcHwcOp>},
    {2, "ngs", "gs", "ngs", slide<linalg::DepthwiseConv2DNchwChwOp>},
    {2, "nsg", "sgf", "nsgf", slide<linalg::DepthwiseConv2DNhwcHwcmOp>},
    {2, "nsgc", "gfsc", "nsgf", slide<linalg::Conv2DNhwgcGfhwcOp>},
    {2, "ngcs", "gfcs", "ngfs", slide<linalg::Conv2DNgchwGfchwOp>},
    {3, "nsc", "scf", "nsf", slide<linalg::Conv3DNdhwcDhwcfOp>},
    {3, "ncs", "fcs", "nfs", slide<linalg::Conv3DNcdhwFcdhwOp>},
    {3, "nsg", "sg", "nsg", slide<linalg::DepthwiseConv3DNdhwcDhwcOp>},
    {3, "ngs", "gs", "ngs", slide<linalg::DepthwiseConv3DNcdhwCdhwOp>},
    {3, "nsg", "sgf", "nsgf", slide<linalg::DepthwiseConv3DNdhwcDhwcmOp>}};

/// The roles in each dimension of a tensor of the `topt` op. One that is in
/// groups has two.
class Layout {
public:
  Layout(ArrayRef<int64_t> dimensions, Sizes first, Sizes second)
      : held(dimensions.size()) {
    held[dimensions[0]] = std::move(first);
    held[dimensions[1]] = std::move(second);
    for (auto [i, d] : llvm::enumerate(dimensions.drop_front(2)))
      held[d] = {Spatial + int64_t(i)};
  }

  /// Those of `roles` that it has, in its own order.
  Sizes order(ArrayRef<int64_t> roles) const {
    Sizes ordered;
    for (const Sizes &some : held)
      llvm::copy_if(some, std::back_inserter(ordered), [&](int64_t role) {
        return llvm::is_contained(roles, role);
      });
    return ordered;
  }

  /// Into which of `order(roles)` each dimension splits, unless into none.
  SmallVector<ReassociationIndices> split(ArrayRef<int64_t> roles) const {
    SmallVector<ReassociationIndices> groups;
    int64_t next = 0;
    for (const Sizes &some : held) {
      ReassociationIndices group;
      for (int64_t role : some)
        if (llvm::is_contained(roles, role))
          group.push_back(next++);
      if (!group.empty())
        groups.push_back(group);
    }
    return groups;
  }

  SmallVector<Sizes> held;
};

class NamedConvolution {
public:
  NamedConvolution(Lowering &l, ConvolutionOp op)
      : l(l), op(op), spatialRank(rankOf(op) - 2),
        groups(op.getFeatureGroupCount() * op.getBatchGroupCount()),
        weights(entriesAt(shapeOf(op.getRhs()), op.getKernelDimensions())),
        input(op.getBatchGroupCount() > 1
                  ? Layout(op.getInputDimensions(), {Group, Batch}, {Channel})
                  : Layout(op.getInputDimensions(), {Batch}, {Group, Channel})),
        kernel(op.getKernelDimensions(), {Group, Filter}, {Channel}),
        output(op.getOutputDimensions(), {Batch}, {Group, Filter}) {}

  Value lower() {
    const Form *form = chooseForm();
    Sizes all = llvm::to_vector(llvm::seq<int64_t>(Spatial + spatialRank));
    if (groups == 1)
      llvm::erase(all, Group);
    Sizes inputRoles = form ? parse(form->input) : input.order(all);
    Sizes kernelRoles = form ? parse(form->kernel) : kernel.order(all);
    Sizes outputRoles = form ? parse(form->output) : output.order(all);

    Value lhs = arrange(getPaddedInput(), input, inputRoles);
    Value rhs = arrange(getKernel(), kernel, kernelRoles);
    Value sums = fill(l, getOutputSizes(outputRoles), getZeroSum(l, op));
    sums = form ? form->create(l, lhs, rhs, sums, op.getWindowStrides(),
                               op.getRhsDilation())
                : convolve({lhs, rhs, sums},
                           {inputRoles, kernelRoles, outputRoles});
    sums = transpose(sums, outputRoles, output.order(outputRoles));
    if (rankOf(sums) > rankOf(op))
      sums =
          tensor::CollapseShapeOp::create(l, sums, output.split(outputRoles));
    return narrow(l, op, sums);
  }

private:
  Sizes parse(StringRef letters) const {
    Sizes roles;
    for (char letter : letters) {
      auto role = int64_t(kRoleLetters.find(letter));
      llvm::append_range(
          roles, llvm::seq(role, role + (role == Spatial ? spatialRank : 1)));
    }
    return roles;
  }

  /// The one with the fewest loops, and of those the fewest transposes.
  const Form *chooseForm() const {
    auto fits = [&](const Form &form) {
      return form.spatialRank == spatialRank &&
             form.kernel.contains('g') == (groups > 1) &&
             (form.kernel.contains('c') || weights[1] == 1) &&
             (form.kernel.contains('f') || weights[0] == groups);
    };
    auto getCost = [&](const Form &form) {
      auto moves = [&](const Layout &layout, StringRef letters) {
        return layout.order(parse(letters)) != parse(letters);
      };
      return std::tuple(form.kernel.size(),
                        moves(input, form.input) + moves(output, form.output),
                        moves(kernel, form.kernel));
    };
    const Form *best = nullptr;
    for (const Form &form : kForms)
      if (fits(form) && (!best || getCost(form) < getCost(*best)))
        best = &form;
    return best;
  }

  Value getPaddedInput() {
    SmallVector<Padding> paddings(rankOf(op));
    for (auto [d, low, high, dilation] : llvm::zip_equal(
             op.getInputDimensions().drop_front(2), op.getPaddingLow(),
             op.getPaddingHigh(), op.getLhsDilation()))
      paddings[d] = {low, high, dilation - 1};
    Value factor = getFactor(l, op, op.getLhs());
    return pad(l, factor, l.zeroOf(factor), paddings);
  }

  Value getKernel() {
    Value factor = getFactor(l, op, op.getRhs());
    if (!llvm::is_contained(op.getWindowReversal(), true))
      return factor;
    return l.map(factor.getType(), [&](Scalars at) {
      for (auto [d, isReversed] : llvm::zip_equal(
               op.getKernelDimensions().drop_front(2), op.getWindowReversal()))
        if (isReversed)
          at[d] = shapeOf(factor)[d] - 1 - at[d];
      return l.at(factor, at);
    });
  }

  MixedShape getOutputSizes(ArrayRef<int64_t> roles) {
    auto sizes = pick(l.resultSizes(op), op.getOutputDimensions());
    return llvm::map_to_vector(roles, [&](int64_t role) -> MixedSize {
      if (role == Group || role == Filter)
        return role == Group ? groups : weights[0] / groups;
      return sizes[role == Batch ? 0 : role - Spatial + 2];
    });
  }

  Value transpose(Value tensor, ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
    if (from == to)
      return tensor;
    Sizes order = llvm::map_to_vector(
        to, [&](int64_t role) { return positionIn(from, role); });
    Value empty = tensor::EmptyOp::create(
        l, pick(tensor::getMixedSizes(l, l.getLoc(), tensor), order),
        elementOf(tensor));
    return linalg::TransposeOp::create(l, tensor, empty, order)->getResult(0);
  }

  /// Gives `tensor` a dimension for each of `roles`. Any other has the size 1.
  Value arrange(Value tensor, const Layout &layout, ArrayRef<int64_t> roles) {
    SmallVector<OpFoldResult> sizes;
    SmallVector<ReassociationIndices> kept(1);
    for (auto [d, held] : llvm::enumerate(layout.held)) {
      auto count = llvm::count_if(
          held, [&](int64_t role) { return llvm::is_contained(roles, role); });
      if (count > 0 && !sizes.empty())
        kept.emplace_back();
      kept.back().push_back(int64_t(d));
      if (count == 1)
        sizes.push_back(
            tensor::getMixedSize(l, l.getLoc(), tensor, int64_t(d)));
      if (count == 2)
        sizes.append({l.getIndexAttr(groups),
                      l.getIndexAttr(shapeOf(tensor)[d] / groups)});
    }
    if (std::ssize(kept) < rankOf(tensor))
      tensor = tensor::CollapseShapeOp::create(l, tensor, kept);
    if (std::ssize(sizes) > rankOf(tensor))
      tensor = tensor::ExpandShapeOp::create(
          l, typeOf(tensor).clone(decomposeMixedValues(sizes).first), tensor,
          layout.split(roles), sizes);
    return transpose(tensor, layout.order(roles), roles);
  }

  /// A generic of the form that upstream recognises as a convolution. Its loops
  /// are the dimensions of the output, the taps, and then the channel.
  Value convolve(std::array<Value, 3> operands, std::array<Sizes, 3> roles) {
    int64_t rank = std::ssize(roles[2]), loops = rank + spatialRank + 1;
    auto getIndex = [&](size_t operand, int64_t role) {
      if (role == Channel)
        return l.getAffineDimExpr(loops - 1);
      AffineExpr own = l.getAffineDimExpr(positionIn(roles[2], role));
      if (role < Spatial || operand == 2)
        return own;
      int64_t i = role - Spatial;
      AffineExpr tap = l.getAffineDimExpr(rank + i);
      return operand == 1 ? tap
                          : own * op.getWindowStrides()[i] +
                                tap * op.getRhsDilation()[i];
    };
    SmallVector<AffineMap> maps;
    for (size_t operand : llvm::seq(roles.size()))
      maps.push_back(AffineMap::get(loops, 0,
                                    llvm::map_to_vector(roles[operand],
                                                        [&](int64_t role) {
                                                          return getIndex(
                                                              operand, role);
                                                        }),
                                    l.getContext()));
    SmallVector iterators(rank, utils::IteratorType::parallel);
    iterators.resize(loops, utils::IteratorType::reduction);

    auto addProduct = [](OpBuilder &builder, Location loc, ValueRange read) {
      Emitter e(loc, builder);
      Scalar sum = e.wrap(read[2]);
      auto widen = [&](Value factor) {
        return e.wrap(convertScalarToDtype(e, loc, factor, sum.getType(),
                                           /*isUnsignedCast=*/false));
      };
      Scalar x = widen(read[0]), y = widen(read[1]);
      linalg::YieldOp::create(
          e, Value(sum.getType().isInteger(1) ? sum | (x & y) : sum + x * y));
    };
    return linalg::GenericOp::create(l, operands[2].getType(),
                                     ArrayRef(operands).drop_back(),
                                     operands[2], maps, iterators, addProduct)
        .getResult(0);
  }

  Lowering &l;
  ConvolutionOp op;
  int64_t spatialRank, groups;
  /// The kernel's output features, input features, and taps.
  Sizes weights;
  Layout input, kernel, output;
};

} // namespace

Values lower(Lowering &l, ConvolutionOp op) {
  // A dimension is split into its groups by a static size.
  auto canSplit = [&](int64_t groups, size_t position) {
    return groups == 1 ||
           !typeOf(op.getLhs()).isDynamicDim(op.getInputDimensions()[position]);
  };
  if (!typeOf(op.getRhs()).hasStaticShape() ||
      !canSplit(op.getBatchGroupCount(), 0) ||
      !canSplit(op.getFeatureGroupCount(), 1))
    return {};
  return {NamedConvolution(l, op).lower()};
}

} // namespace mlir::topt::named
