//===- Bind.cpp - Says of each open size what it is -----------------------===//

#include "Kernels/Sizes/Bind.h"
#include "Dialect/Kernel/Extents.h"
#include "Dialect/Marks.h"
#include "Kernels/Sizes/Inference.h"
#include "Support/DeadCode.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/FormatVariadic.h"

#include <set>

using namespace mlir;
using namespace mlir::topt;

// The given sizes

namespace {
/// A `?` of the arguments.
struct OpenDimension {
  BlockArgument argument;
  size_t dimension;

  std::string getName() const {
    return llvm::formatv("arg{0}.shape[{1}]", argument.getArgNumber(),
                         dimension);
  }
};
} // namespace

/// Too large an estimate would leave a small call without tiles for its
/// threads, and too small a one would choose code for a few rows.
static int64_t guess(const OpenDimension &open) {
  constexpr int64_t kUsual = 128, kLeastRows = 64, kLeastBatch = 2;
  constexpr double kUsualElements = 1 << 16;
  ArrayRef<int64_t> shape =
      cast<ShapedType>(open.argument.getType()).getShape();
  if (open.dimension != 0)
    return kUsual;
  double others = 1;
  for (int64_t size : shape.drop_front())
    others *= double(ShapedType::isStatic(size) ? std::max<int64_t>(size, 1)
                                                : kUsual);
  return int64_t(llvm::bit_floor(uint64_t(std::clamp<double>(
      kUsualElements / others, shape.size() > 2 ? kLeastBatch : kLeastRows,
      kUsual))));
}

static SmallVector<int64_t> guessAll(ArrayRef<OpenDimension> dimensions,
                                     ArrayRef<GivenSize> given) {
  SmallVector<int64_t> estimates = llvm::map_to_vector(dimensions, guess);
  // The largest argument that has a size says most about it.
  for (auto [number, entry] : llvm::enumerate(given))
    for (size_t other : llvm::seq(number))
      if (given[other].size == entry.size)
        estimates[number] = estimates[other] =
            std::min(estimates[number], estimates[other]);
  return estimates;
}

// Conditions

static std::string locate(Location loc, const Twine &message) {
  auto place = loc->findInstanceOf<FileLineColLoc>();
  return place
             ? llvm::formatv("{0}:{1}:{2}: {3}", place.getFilename().getValue(),
                             place.getLine(), place.getColumn(), message)
                   .str()
             : message.str();
}

/// With the values in terms of the arguments, since the text must be constant.
static std::string describe(const Condition &condition,
                            ArrayRef<OpenDimension> dimensions,
                            ArrayRef<GivenSize> given) {
  std::string text = condition.message;
  for (auto [number, value] : llvm::enumerate(condition.values)) {
    std::string name, placeholder = "{" + std::to_string(number) + "}";
    llvm::raw_string_ostream os(name);
    value.print(os, [&](const Size::Symbol &symbol) {
      int64_t factor = given[symbol.number].size.getContent();
      std::string whole = dimensions[symbol.number].getName();
      os << (factor == 1 ? whole : llvm::formatv("({0} / {1})", whole, factor));
    });
    for (size_t at = 0; (at = text.find(placeholder, at)) != std::string::npos;
         at += name.size())
      text.replace(at, placeholder.size(), name);
  }
  return text;
}

static FailureOr<kernel::OpenSizesAttr>
summarize(func::FuncOp function, const InferredSizes &sizes,
          ArrayRef<OpenDimension> dimensions, ArrayRef<GivenSize> original,
          ArrayRef<GivenSize> given) {
  Builder b(function);
  Extents entries, results, slacks;
  SmallVector<Attribute> messages;
  for (auto [dimension, entry] : llvm::zip_equal(dimensions, given)) {
    entries.push_back(entry.size);
    messages.push_back(b.getStringAttr(
        entry.reason ? locate(entry.reason->loc,
                              describe(*entry.reason, dimensions, original))
                     : dimension.getName() + " must be from 1 to 2^31 - 1"));
  }
  for (Value result : function.front().back().getOperands())
    if (isa<TensorType>(result.getType()))
      results.append(sizes.getExtentsOf(result));

  std::set<Size, Size::Less> seen;
  for (const Condition &condition : sizes.conditions) {
    for (const Size &slack :
         {condition.slack, condition.isEquation ? -condition.slack : 0}) {
      if (slack.isAtLeast(0) || !seen.insert(slack).second)
        continue;
      std::string message = describe(condition, dimensions, given);
      if (slack.isAtMost(-1))
        return emitError(condition.loc, message);
      slacks.push_back(slack);
      messages.push_back(b.getStringAttr(locate(condition.loc, message)));
    }
  }
  auto wrap = [&](ArrayRef<Size> list) {
    return b.getAttr<kernel::ExtentsAttr>(list);
  };
  return b.getAttr<kernel::OpenSizesAttr>(
      wrap(entries), wrap(results), wrap(slacks), b.getArrayAttr(messages));
}

// The function's body

static void replaceIntegers(func::FuncOp function,
                            const KnownIntegers &integers) {
  function.walk([&](Operation *op) {
    if (op->getNumResults() != 1 || getSize(op->getResult(0)))
      return;
    Value result = op->getResult(0);
    std::optional<KnownInteger> known = integers.lookup(result);
    OpBuilder b(op);
    if (known && result.getType().isIndex() && known->margin.isAtLeast(0))
      result.replaceAllUsesWith(emitSize(b, op->getLoc(), known->value));
    else if (known && !known->value.isOpen() && known->margin.isAtLeast(0))
      result.replaceAllUsesWith(arith::ConstantIntOp::create(
          b, op->getLoc(), result.getType(),
          result.getType().isInteger(1) ? -known->value.getKnown()
                                        : known->value.getKnown()));
    else if (APInt taken;
             isa<arith::SelectOp>(op) &&
             matchPattern(op->getOperand(0), m_ConstantInt(&taken)) &&
             op->getOperand(0).getType().isInteger(1))
      result.replaceAllUsesWith(op->getOperand(taken.isZero() ? 2 : 1));
  });
}

/// Makes each of `values` a `topt_kernel.size`, or else part of `known`.
static SmallVector<int64_t> takeSizes(MutableOperandRange values,
                                      ArrayRef<int64_t> known,
                                      const KnownIntegers &integers) {
  OpBuilder b(values.getOwner());
  SmallVector<int64_t> settled(known);
  SmallVector<Value> open;
  auto next = values.begin();
  for (int64_t &size : settled) {
    if (ShapedType::isStatic(size))
      continue;
    Size value = integers.lookup((next++)->get())->value;
    if (value.isOpen())
      open.push_back(emitSize(b, values.getOwner()->getLoc(), value));
    else
      size = value.getKnown();
  }
  values.assign(open);
  return settled;
}

/// Keeps the operands that are sizes in step with the new types.
static void settleOperands(Operation *op, const KnownIntegers &integers) {
  OpBuilder b(op);
  auto settleSlice = [&](auto slice) {
    slice.setStaticSizes(
        takeSizes(slice.getSizesMutable(), slice.getStaticSizes(), integers));
  };
  llvm::TypeSwitch<Operation *>(op)
      .Case<tensor::ExtractSliceOp, tensor::InsertSliceOp>(settleSlice)
      .Case([&](kernel::ProcedureOp procedure) {
        procedure.setDomain(takeSizes(procedure.getSizesMutable(),
                                      procedure.getDomain(), integers));
      })
      .Case<tensor::EmptyOp, memref::AllocaOp>([&](auto made) {
        made.getDynamicSizesMutable().assign(
            emitOpenSizes(b, op->getLoc(), made.getType()));
      })
      .Case([&](kernel::LibraryCallOp call) {
        call->setOperands(
            llvm::filter_to_vector(call.getInputs(), [](Value input) {
              return !input.getType().isIndex();
            }));
      });
}

/// Sizes that are equal at each call may still differ in form.
static void castCarried(Operation *op) {
  Operation *parent = op->getParentOp();
  if (!isa<scf::YieldOp>(op))
    return;
  TypeRange wanted = isa<scf::WhileOp>(parent)
                         ? TypeRange(parent->getOperands())
                         : TypeRange(parent->getResults());
  OpBuilder b(op);
  for (auto [yielded, type] : llvm::zip_equal(op->getOpOperands(), wanted))
    if (yielded.get().getType() != type)
      yielded.set(tensor::CastOp::create(b, op->getLoc(), type, yielded.get()));
}

static void applySizes(func::FuncOp function, const InferredSizes &sizes) {
  for (const auto &[array, extents] : sizes.open) {
    Type element = getElementTypeOrSelf(array);
    Value(array).setType(isa<TensorType>(array.getType())
                             ? Type(getTensorType(extents, element))
                             : getMemRefType(extents, element));
  }
  function.walk([&](Operation *op) {
    settleOperands(op, sizes.integers);
    castCarried(op);
  });
  replaceIntegers(function, sizes.integers);
  function.walk([](kernel::RequireOp op) { op.erase(); });
  eraseDeadCode(function.front());
  function.setType(FunctionType::get(
      function.getContext(), function.front().getArgumentTypes(),
      function.front().back().getOperandTypes()));
}

static bool needsBinding(func::FuncOp function) {
  auto look = [](Operation *op) {
    return isa<kernel::RequireOp, tensor::DimOp>(op) ||
                   llvm::any_of(op->getResultTypes(), hasUnboundSize)
               ? WalkResult::interrupt()
               : WalkResult::advance();
  };
  return llvm::any_of(function.getArgumentTypes(), hasUnboundSize) ||
         function.walk(look).wasInterrupted();
}

LogicalResult topt::bindSizes(func::FuncOp function) {
  DenseI64ArrayAttr estimates = marks::estimates.take(function);
  if (function.isExternal() || !needsBinding(function))
    return success();
  SmallVector<OpenDimension> dimensions;
  SmallVector<GivenSize> original;
  for (BlockArgument argument : function.getArguments()) {
    auto type = dyn_cast<TensorType>(argument.getType());
    if (type && !type.hasRank())
      return function.emitError(
                 "cannot be compiled for all sizes at once, since it takes ")
             << type;
    for (size_t dimension : llvm::seq(type ? type.getRank() : 0))
      if (type.isDynamicDim(dimension)) {
        dimensions.push_back({argument, dimension});
        original.push_back(
            {Size::given(original.size(), guess(dimensions.back()))});
      }
  }
  if (estimates && estimates.size() != std::ssize(dimensions))
    return function.emitError("has ") << estimates.size() << " estimates for "
                                      << dimensions.size() << " open sizes";

  // The first time, only to learn which of the given sizes are the same.
  auto infer = [&](ArrayRef<GivenSize> given) {
    return InferredSizes::compute(
        function, llvm::map_to_vector(given, std::mem_fn(&GivenSize::size)));
  };
  FailureOr<InferredSizes> first = infer(original);
  if (failed(first))
    return failure();
  SmallVector<GivenSize> given = original;
  unify(first->conditions, given);
  setEstimates(given, estimates ? SmallVector<int64_t>(estimates.asArrayRef())
                                : guessAll(dimensions, given));
  FailureOr<InferredSizes> sizes = infer(given);
  if (failed(sizes))
    return failure();

  FailureOr<kernel::OpenSizesAttr> summary =
      summarize(function, *sizes, dimensions, original, given);
  if (failed(summary))
    return failure();
  if (!dimensions.empty())
    function->setAttr(kernel::OpenSizesAttr::kName, *summary);
  applySizes(function, *sizes);
  return success();
}
