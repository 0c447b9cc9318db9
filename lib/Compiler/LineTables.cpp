//===- LineTables.cpp - From locations to DWARF line tables ---------------===//
//
// Upstream's ensure-debug-info-scope-on-llvm-func gives no line to an op whose
// location is fused, and needs the LLVM dialect, which the JIT reaches only on
// several threads.
//
//===----------------------------------------------------------------------===//

#include "Compiler/Passes.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/Support/FileSystem.h"

namespace mlir::topt {

#define GEN_PASS_DEF_ADDLINETABLES
#include "Compiler/Passes.h.inc"

/// The innermost place. The reader of text makes that the op's own line, called
/// from where its exporter traced it, and the latter is what a user wrote.
static FileLineColRange choosePlace(Location location) {
  auto place = location->findInstanceOf<FileLineColRange>();
  location->walk([&](Location part) {
    auto call = dyn_cast<CallSiteLoc>(part);
    if (!call || LocationAttr(call.getCallee()) != place)
      return WalkResult::advance();
    auto traced = call.getCaller()->findInstanceOf<FileLineColRange>();
    if (traced && traced.getFilename() != place.getFilename())
      place = traced;
    return WalkResult::interrupt();
  });
  return place;
}

namespace {

class AddLineTables : public impl::AddLineTablesBase<AddLineTables> {
  FileLineColRange findPlace(Operation *op) {
    auto [known, isNew] = places.try_emplace(op->getLoc());
    if (isNew)
      known->second = choosePlace(op->getLoc());
    return known->second;
  }

  LLVM::DIFileAttr getFile(FileLineColRange place) {
    return LLVM::DIFileAttr::get(&getContext(), place.getFilename(), directory);
  }

  DistinctAttr createIdentity() {
    return DistinctAttr::create(UnitAttr::get(&getContext()));
  }

  /// LLVM takes the line from the place, but the file from the scope.
  Location locate(FileLineColRange place, LLVM::DIScopeAttr scope) {
    Location point = FileLineColLoc::get(
        place.getFilename(), place.getStartLine(), place.getStartColumn());
    return FusedLoc::get(point, scope, &getContext());
  }

  void locateWithin(Operation *parent, FileLineColRange around,
                    LLVM::DISubprogramAttr function) {
    for (Region &region : parent->getRegions())
      for (Operation &op : region.getOps()) {
        FileLineColRange own = findPlace(&op), place = own ? own : around;
        op.setLoc(locate(place, LLVM::DILexicalBlockFileAttr::get(
                                    function, getFile(place), 0)));
        locateWithin(&op, place, function);
      }
  }

  void describe(FunctionOpInterface function, FileLineColRange place,
                LLVM::DICompileUnitAttr unit) {
    using LLVM::DISubprogramFlags;
    LLVM::DIFileAttr file = getFile(place);
    StringAttr name = function.getNameAttr();
    auto subprogram = LLVM::DISubprogramAttr::get(
        &getContext(), createIdentity(), unit, file, name, name, file,
        place.getStartLine(), place.getStartLine(),
        DISubprogramFlags::Definition | DISubprogramFlags::Optimized,
        LLVM::DISubroutineTypeAttr::get(&getContext(),
                                        llvm::dwarf::DW_CC_normal, {}),
        /*retainedNodes=*/{}, /*annotations=*/{});
    function->setLoc(locate(place, subprogram));
    locateWithin(function, place, subprogram);
  }

  void runOnOperation() override {
    // Without it, a relative name is looked for where the debugger runs.
    std::ignore = llvm::sys::fs::current_path(directory);
    FileLineColRange program = findPlace(getOperation());
    if (!program)
      program = FileLineColLoc::get(&getContext(), "<unknown>", 0, 0);
    auto unit = LLVM::DICompileUnitAttr::get(
        createIdentity(), llvm::dwarf::DW_LANG_C, getFile(program),
        StringAttr::get(&getContext(), "TensorOpt"), /*isOptimized=*/true,
        LLVM::DIEmissionKind::Full);
    for (auto function : getOperation().getOps<FunctionOpInterface>())
      if (!function.isExternal() &&
          !isa<FusedLocWith<LLVM::DISubprogramAttr>>(function.getLoc())) {
        FileLineColRange own = findPlace(function);
        describe(function, own ? own : program, unit);
      }
    places.clear();
  }

  SmallString<128> directory;
  DenseMap<Location, FileLineColRange> places;
};

} // namespace

} // namespace mlir::topt
