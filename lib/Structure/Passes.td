//===- Passes.td - Rewrites that follow from matrix structure -------------===//

#ifndef TENSOROPT_STRUCTURE_PASSES_TD
#define TENSOROPT_STRUCTURE_PASSES_TD

include "mlir/Pass/PassBase.td"

def UseKnownElementsPass : Pass<"topt-use-known-elements", "::mlir::func::FuncOp"> {
  let summary = "Internal: leaves out the work on elements whose value is known";
  let description = [{
    Finds the diagonals of each tensor that hold one value. A product or a
    reduction over a narrow band becomes arithmetic on its diagonals, and one
    over a wide band gets `topt_structure.terms`. A slim band is packed by
    `topt_structure.shear` wherever it may be stored, as in a loop's carry.
    Solves, determinants and Cholesky factors of diagonal, triangular and
    tridiagonal matrices get their cheap algorithms. A diagonal or a slice of a
    product is computed without the rest.

    Results get NaN where a value that is not finite would have met a zero that
    was left out.
  }];
  let options = [
    Option<"assumeFinite", "assume-finite", "bool", "false",
           "Do not look for values that are not finite">
  ];
  let dependentDialects = ["::mlir::topt::structure::StructureDialect"];
}

def SkipUnreadElementsPass : Pass<"topt-skip-unread-elements", "::mlir::func::FuncOp"> {
  let summary = "Internal: leaves out the work on elements that nothing reads";
  let description = [{
    Gives each reader of masked scores a copy of their computation, with the
    dimension that it sums over last, so that the two become one kernel. Then
    finds the band of each tensor that its users read, and marks it with
    `topt_structure.needed`. Of a symmetric product, one triangle is computed and
    the other mirrored.
  }];
  let options = [
    Option<"streamsNarrowScores", "stream-narrow-scores", "bool", "false",
           "Scores of 16-bit factors are computed faster than read, even if small">
  ];
  let dependentDialects = ["::mlir::topt::structure::StructureDialect"];
}

def SkipUnfilledCachePass : Pass<"topt-skip-unfilled-cache", "::mlir::func::FuncOp"> {
  let summary = "Internal: lets few queries read only the filled part of a cache";
  let description = [{
    Searches the mask of the scores at run time, and marks its ends with
    `topt_structure.needed`. The product with the values gets
    `topt_structure.terms`, if those that it then leaves out must be finite.
  }];
  let options = [
    Option<"assumeFinite", "assume-finite", "bool", "false",
           "Take all values to be finite">
  ];
  let dependentDialects = ["::mlir::topt::structure::StructureDialect"];
}

#endif // TENSOROPT_STRUCTURE_PASSES_TD
