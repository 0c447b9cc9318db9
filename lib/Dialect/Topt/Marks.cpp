//===- Marks.cpp - Which op may carry which mark --------------------------===//

#include "Dialect/Marks.h"
#include "TensorOpt/Dialect/Ops.h"

#include "llvm/ADT/StringExtras.h"

namespace mlir::topt {

static bool isWellFormed(UnitAttr) { return true; }
static bool isWellFormed(IntegerAttr count) {
  return count.getType().isSignlessInteger(64) && count.getInt() >= 0;
}
static bool isWellFormed(DenseI64ArrayAttr) { return true; }
static bool isWellFormed(ArrayAttr values) {
  return llvm::all_of(values, llvm::IsaPred<DenseElementsAttr>);
}

/// Passes any attribute but `mark`. `carriers` are names, so that this dialect
/// need not link theirs.
template <typename Attr>
static bool checkMark(Operation *op, NamedAttribute given,
                      marks::Mark<Attr> mark, StringRef type,
                      StringRef carriers) {
  if (given.getName() != mark.name)
    return true;
  auto value = dyn_cast<Attr>(given.getValue());
  if (!value || !isWellFormed(value))
    op->emitOpError("needs ")
        << type << " for '" << mark.name << "', but has " << given.getValue();
  else if (!llvm::is_contained(llvm::split(carriers, ", "),
                               op->getName().getStringRef()))
    op->emitOpError("cannot carry '")
        << mark.name << "', which is for " << carriers;
  else
    return true;
  return false;
}

// Any other name passes: stored text may have a mark that has been given up.
LogicalResult ToptDialect::verifyOperationAttribute(Operation *op,
                                                    NamedAttribute given) {
  auto check = [&](auto mark, StringRef type, StringRef carriers) {
    return checkMark(op, given, mark, type, carriers);
  };
  auto bounds = dyn_cast<DenseI64ArrayAttr>(given.getValue());
  if (given.getName() == marks::trips.name && bounds && bounds.size() != 2)
    return op->emitOpError("needs two i64s for 'topt.trips', but has ")
           << bounds;
  constexpr StringLiteral unit = "no value", count = "an i64 of 0 or more";
  constexpr StringLiteral functions = "func.func, llvm.func";
  constexpr StringLiteral sums =
      "topt.dot_general, topt.reduce, arith.addf, complex.add, llvm.fadd";
  return success(check(marks::contractible, count, "topt.mul") &&
                 check(marks::inOrder, unit, sums) &&
                 check(marks::compared, unit, sums) &&
                 check(marks::mayFlush, unit, "arith.addf, llvm.fadd") &&
                 check(marks::interruptible, unit, "scf.for, scf.while") &&
                 check(marks::trips, "two i64s", "scf.for") &&
                 check(marks::takesContext, unit, functions) &&
                 check(marks::arenaBytes, count, functions) &&
                 check(marks::scratchBytes, count, functions) &&
                 check(marks::sizeCount, count, functions) &&
                 check(marks::estimates, "i64s", functions) &&
                 check(marks::donated, "i64s", functions) &&
                 check(marks::donors, "i64s", functions) &&
                 check(marks::bound, "i64s", functions) &&
                 check(marks::recurring, unit, functions) &&
                 check(marks::packable, "i64s", functions) &&
                 check(marks::prepared, "i64s", functions) &&
                 check(marks::narrowIndices, unit, "gpu.func") &&
                 check(marks::deviceConstants, "dense tensors", functions));
}

} // namespace mlir::topt
