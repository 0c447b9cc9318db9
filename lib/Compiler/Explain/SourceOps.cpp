//===- SourceOps.cpp - From locations back to the user's ops --------------===//

#include "Compiler/Explain/SourceOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::topt;

SourceOps::SourceOps(ModuleOp parsed, StringRef file) : file(file) {
  parsed.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (isa<ModuleOp, func::FuncOp>(op) || isa<UnknownLoc>(op->getLoc()) ||
        !numbers.try_emplace(op->getLoc(), ops.size()).second)
      return;
    SourceOp &source = ops.emplace_back(SourceOp{op->getName()});
    op->getLoc()->walk([&](Location part) {
      auto place = dyn_cast<FileLineColRange>(part);
      if (place && place.getFilename() == file)
        source.line = source.line ? source.line : place.getStartLine();
      else if (place && source.origin.empty())
        source.origin = llvm::formatv("{0}:{1}", place.getFilename().getValue(),
                                      place.getStartLine());
      return WalkResult::advance();
    });
  });
}

SmallVector<const SourceOps::SourceOp *>
SourceOps::find(ArrayRef<Location> locations) const {
  SmallVector<const SourceOp *> found;
  SetVector<Location> parts(llvm::from_range, locations);
  for (size_t i = 0; i < parts.size(); ++i) {
    if (auto known = numbers.find(parts[i]); known != numbers.end())
      found.push_back(&ops[known->second]);
    else if (auto call = dyn_cast<CallSiteLoc>(parts[i]))
      parts.insert(call.getCallee());
    else if (auto fused = dyn_cast<FusedLoc>(parts[i]))
      parts.insert_range(fused.getLocations());
  }
  llvm::sort(found);
  return found;
}

std::vector<std::string>
SourceOps::describe(ArrayRef<Location> locations) const {
  SmallVector<std::string> names;
  SetVector<StringRef> origins;
  for (const SourceOp *op : find(locations)) {
    StringRef name = op->name.stripDialect();
    if (llvm::is_contained({"constant", "return", "yield"}, name))
      continue;
    names.push_back(op->line ? (name + ":" + Twine(op->line)).str()
                             : name.str());
    if (!op->origin.empty())
      origins.insert(op->origin);
  }
  std::vector<std::string> lines;
  if (!names.empty())
    lines.push_back("ops: " + llvm::join(names, ", "));
  if (!origins.empty())
    lines.push_back("from: " + llvm::join(origins, ", "));
  return lines;
}

std::string SourceOps::getPlace(Location location) const {
  SmallVector<const SourceOp *> found = find(location);
  if (found.empty())
    return file;
  const SourceOp &op = *found.back();
  std::string place = op.line ? file + ":" + std::to_string(op.line) : file;
  return op.origin.empty() ? place : place + " (" + op.origin + ")";
}
