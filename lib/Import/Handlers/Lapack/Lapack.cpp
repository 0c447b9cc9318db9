//===- Lapack.cpp - JAX's linear algebra calls ----------------------------===//
//
// A call that has a topt op becomes that op. The others become calls of
// `topt_lapack`, which trusts the shapes that are checked here.
//
//===----------------------------------------------------------------------===//

#include "Import/Handlers/Lapack/CallSite.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::topt;

static bool hasFirstOperand(ForeignOp &op, size_t rank, StringRef elements) {
  if (!op.require(!op.operands.empty(), "has no operands"))
    return false;
  RankedTensorType type = typeOf(op.operands[0]);
  op.require(
      type.getShape().size() >= rank,
      llvm::formatv("needs a first operand of rank {0} or more, but has {1}",
                    rank, type));
  std::optional<Element> element = getLapackElement(type.getElementType());
  return op.require(
      element && elements.contains(static_cast<char>(*element)),
      llvm::formatv("takes no elements of type {0}", type.getElementType()));
}

void Builtins::addLapack(LogicalResult (*handler)(LapackCallSite &),
                         ArrayRef<StringRef> routines,
                         ArrayRef<StringRef> targets, size_t rank,
                         StringRef elements) {
  auto add = [&](const Twine &target, StringRef letters) {
    customCalls[target.str()] = takingOpenSizes([=](ForeignOp &op) {
      if (!hasFirstOperand(op, rank, letters))
        return failure();
      LapackCallSite site(op, rank);
      return handler(site);
    });
  };
  for (StringRef target : targets)
    add(target, elements);
  if (routines.empty())
    return;
  for (StringRef letter : {"s", "d"})
    add("lapack_" + letter + routines.front() + "_ffi", letter);
  for (StringRef letter : {"c", "z"})
    add("lapack_" + letter + routines.back() + "_ffi", letter);
}
