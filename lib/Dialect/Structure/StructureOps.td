//===- StructureOps.td - The internal topt_structure dialect --------------===//

#ifndef TENSOROPT_DIALECT_STRUCTURE_STRUCTUREOPS_TD
#define TENSOROPT_DIALECT_STRUCTURE_STRUCTUREOPS_TD

include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Structure_Dialect : Dialect {
  let name = "topt_structure";
  let cppNamespace = "::mlir::topt::structure";
  let summary = "Internal: bands that kernels may keep to";
  let description = [{
    These ops live between phases of TensorOpt's own pipelines. They may change
    in any release, so do not write or store them.

    A band holds the elements whose index along `column`, less that along `row`,
    is at least `low` and each of `lows`, and at most `high` and each of `highs`.
    No limit is beyond 2^29 either way. With a `row` of -1, that index counts as 0.
  }];
}

// An I64Attr that is read as signed.
def Structure_Int : TypedSignlessIntegerAttrBase<I64, "int64_t", I64Attr.summary> {
  let convertFromStorage = "$_self.getInt()";
}

class Structure_BandOp<string mnemonic, dag more>
    : Op<Structure_Dialect, mnemonic, [
        Pure, AttrSizedOperandSegments, AllTypesMatch<["input", "result"]>]> {
  let arguments = !con((ins AnyStaticShapeTensor:$input,
                            Variadic<0DTensorOf<[I32]>>:$lows,
                            Variadic<0DTensorOf<[I32]>>:$highs,
                            Structure_Int:$row, Structure_Int:$column,
                            Structure_Int:$low, Structure_Int:$high), more);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = [{
    $input `dimensions` $row `,` $column `from` $low `to` $high
    (`lows` `(` $lows^ `:` type($lows) `)`)?
    (`highs` `(` $highs^ `:` type($highs) `)`)? attr-dict `:` type($input)
  }];
  let hasVerifier = 1;
}

def Structure_NeededOp : Structure_BandOp<"needed", (ins)> {
  let summary = "`input` within a band, and undefined outside it";
}

def Structure_TermsOp : Structure_BandOp<"terms", (ins AnyAttr:$neutral)> {
  let summary = "`input` within a band, and `neutral` outside it";
  let description = [{
    Only products and reductions use the result, and they may leave out the
    terms outside the band.
  }];
}

def Structure_ShearOp : Op<Structure_Dialect, "shear", [
    Pure, AllElementTypesMatch<["input", "result"]>]> {
  let summary = "Moves each row of `input` sideways, in proportion to its index";
  let description = [{
    Element `(i, j)` is `input[i, j + slope * i + shift]`, or `padding` if there
    is none. The two tensors may differ in their number of columns. A slope of 1
    packs a band, with a column for each diagonal, and one of -1 unpacks it.
  }];
  let arguments = (ins AnyStaticShapeTensor:$input, Structure_Int:$row, Structure_Int:$column,
                       Structure_Int:$slope, Structure_Int:$shift, AnyAttr:$padding);
  let results = (outs AnyStaticShapeTensor:$result);
  let assemblyFormat = [{
    $input `dimensions` $row `,` $column `slope` $slope `shift` $shift attr-dict
    `:` type($input) `to` type($result)
  }];
  let hasVerifier = 1;
}

#endif // TENSOROPT_DIALECT_STRUCTURE_STRUCTUREOPS_TD
