//===- Estimates.cpp - The sizes that general code is scheduled for -------===//

#include "Compiler/Estimates.h"

#include "Compiler/Passes.h"
#include "Dialect/Marks.h"
#include "Support/Failure.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::topt {

#define GEN_PASS_DEF_SETESTIMATES
#include "Compiler/Passes.h.inc"

using tensor_opt::fail;

/// More than any memory, and far from overflowing the costs of schedules.
static constexpr uint64_t kMaxEstimatedElements = uint64_t{1} << 40;

llvm::Expected<Estimates> parseEstimates(StringRef text) {
  Estimates estimates;
  if (text.empty())
    return estimates;
  for (StringRef shape : llvm::split(text, ',')) {
    std::vector<int64_t> &sizes = estimates.emplace_back();
    if (!shape.empty())
      for (StringRef size : llvm::split(shape, 'x'))
        if (size.trim().getAsInteger(10, sizes.emplace_back()))
          return fail("estimates must be shapes such as 32x128,32, but are "
                      "'{0}'",
                      text);
  }
  return estimates;
}

std::string formatEstimates(const Estimates &estimates) {
  auto formatShape = [](ArrayRef<int64_t> sizes) {
    return llvm::formatv("{0:$[x]}",
                         llvm::make_range(sizes.begin(), sizes.end()))
        .str();
  };
  return llvm::join(llvm::map_range(estimates, formatShape), ",");
}

static bool isOpen(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && !tensor.hasStaticShape();
}

static llvm::Error appendEstimates(size_t number, Type type,
                                   const std::vector<int64_t> &estimate,
                                   SmallVectorImpl<int64_t> &open) {
  auto refuse = [&](StringRef reason) {
    return fail(tensor_opt::Failure::Kind::ArgumentShape,
                "the estimate '{0}' for argument {1}, a {2}, {3}",
                formatEstimates({estimate}), number, type, reason);
  };
  auto tensor = dyn_cast<RankedTensorType>(type);
  ArrayRef<int64_t> declared = tensor ? tensor.getShape() : ArrayRef<int64_t>();
  if (declared.size() != estimate.size())
    return refuse("has another rank");
  uint64_t elements = 1;
  for (auto [size, guess] : llvm::zip_equal(declared, estimate)) {
    if (ShapedType::isStatic(size) && size != guess)
      return refuse("differs in a static size");
    if (ShapedType::isDynamic(size)) {
      if (guess < 1)
        return refuse("must be 1 or more for each ?");
      open.push_back(guess);
    }
    elements = llvm::SaturatingMultiply<uint64_t>(elements,
                                                  std::max<int64_t>(guess, 1));
  }
  return elements > kMaxEstimatedElements ? refuse("is too large")
                                          : llvm::Error::success();
}

llvm::Expected<SmallVector<int64_t>> matchEstimates(const Estimates &estimates,
                                                    TypeRange arguments) {
  SmallVector<int64_t> open;
  if (estimates.empty())
    return open;
  bool coversAll = estimates.size() == arguments.size();
  size_t openCount = llvm::count_if(arguments, isOpen);
  if (!coversAll && estimates.size() != openCount)
    return fail(tensor_opt::Failure::Kind::ArgumentShape,
                "the estimates must be a shape for each argument with a ? "
                "({0}) or for every argument ({1}), but are {2}",
                openCount, arguments.size(),
                tensor_opt::countOf(estimates.size(), "shape"));
  auto next = estimates.begin();
  for (auto [number, type] : llvm::enumerate(arguments))
    if (coversAll || isOpen(type))
      if (llvm::Error error = appendEstimates(number, type, *next++, open))
        return error;
  return open;
}

namespace {
struct SetEstimates : impl::SetEstimatesBase<SetEstimates> {
  using Base::Base;

  void runOnOperation() override {
    for (auto function : getOperation().getOps<func::FuncOp>())
      if (function.isPublic() &&
          llvm::any_of(function.getArgumentTypes(), isOpen))
        if (llvm::Error error = setOn(function)) {
          emitError(function.getLoc(), llvm::toString(std::move(error)));
          return signalPassFailure();
        }
  }

  llvm::Error setOn(func::FuncOp function) {
    llvm::Expected<Estimates> parsed = parseEstimates(estimates);
    if (!parsed)
      return parsed.takeError();
    auto open = matchEstimates(*parsed, function.getArgumentTypes());
    if (open && !open->empty())
      marks::estimates.set(function,
                           DenseI64ArrayAttr::get(&getContext(), *open));
    return open.takeError();
  }
};
} // namespace

} // namespace mlir::topt
