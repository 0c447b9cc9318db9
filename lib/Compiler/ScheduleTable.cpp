//===- ScheduleTable.cpp - Schedules that outlive a compilation -----------===//

#include "Compiler/ScheduleTable.h"

#include "Dialect/Kernel/KernelOps.h"
#include "Kernels/Analysis/StageInfo.h"
#include "Support/Failure.h"
#include "Support/Remarks.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/ScopedPrinter.h"

namespace mlir::topt {

static constexpr StringLiteral kHeading = "tensoropt schedules 1";
static constexpr size_t kHashBytes = 16;

static std::string hashText(StringRef text) {
  return llvm::toHex(
      llvm::BLAKE3::hash<kHashBytes>(llvm::arrayRefFromStringRef(text)),
      /*LowerCase=*/true);
}

/// MLIR's parser takes much more than schedules, and recurses without a limit.
static bool looksLikeSchedule(StringRef text) {
  constexpr int kMostDepth = 8;
  int depth = 0;
  for (char c : text) {
    depth += (c == '<' || c == '[') - (c == '>' || c == ']');
    if (depth < 0 || depth > kMostDepth ||
        !(llvm::isAlnum(c) || StringRef("#_.<>[]=,- \t").contains(c)))
      return false;
  }
  return text.starts_with("#topt_kernel.") && text.ends_with(">") && depth == 0;
}

llvm::Expected<ScheduleTable> ScheduleTable::read(StringRef path) {
  // Not mapped: a file that shrank meanwhile would end the process.
  auto file = llvm::MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/true,
                                          /*IsVolatile=*/true);
  if (!file)
    return tensor_opt::fail("cannot read the schedules in {0}: {1}", path,
                            file.getError().message());
  SmallVector<StringRef> lines;
  (*file)->getBuffer().split(lines, '\n');
  if (lines.front().trim() != kHeading)
    return tensor_opt::fail(
        "{0} is not a file of schedules: its first line must be '{1}'", path,
        kHeading);

  ScheduleTable table;
  table.path = path;
  StringRef comment;
  for (auto [number, untrimmed] : llvm::enumerate(lines)) {
    StringRef line = untrimmed.trim();
    if (line.consume_front("//")) {
      comment = line.ltrim();
      continue;
    }
    // Files may have been joined.
    if (line.empty() || line == kHeading)
      continue;
    auto [model, rest] = llvm::getToken(line);
    auto [hash, schedule] = llvm::getToken(rest);
    if (hash.size() != 2 * kHashBytes ||
        !llvm::all_of(hash, llvm::isHexDigit) ||
        !looksLikeSchedule(schedule.ltrim()))
      return tensor_opt::fail(
          "line {0} of {1} is damaged: expected a machine model, {2} "
          "hexadecimal digits and a whole schedule",
          number + 1, path, 2 * kHashBytes);
    table.entries[model.str() + " " + hash.lower()] = {
        schedule.ltrim().str(), std::exchange(comment, "").str(),
        unsigned(number + 1)};
  }
  return table;
}

std::string ScheduleTable::getKey(StringRef model, kernel::KernelOp kernel) {
  OwningOpRef<kernel::KernelOp> bare = kernel.clone();
  bare->setSymName("kernel");
  bare->removeScheduleAttr();
  bare->removeGpuScheduleAttr();
  bare.get()->setDiscardableAttrs(DictionaryAttr::get(kernel.getContext()));
  // The defaults of these flags come from the command line. The generic form
  // would tell a default value that was spelt out from one that was not.
  OpPrintingFlags flags;
  flags.printGenericOpForm(false)
      .assumeVerified()
      .useLocalScope()
      .enableDebugInfo(false)
      .skipRegions(false)
      .printValueUsers(false)
      .printUniqueSSAIDs(false)
      .printNameLocAsPrefix(false);
  std::string text;
  llvm::raw_string_ostream os(text);
  bare.get()->print(os, flags);
  return model.str() + " " + hashText(text);
}

const ScheduleTable::Entry *ScheduleTable::find(const std::string &key) const {
  auto found = entries.find(key);
  return found == entries.end() ? nullptr : &found->second;
}

void ScheduleTable::set(const std::string &key, kernel::KernelOp kernel,
                        Attribute schedule) {
  auto describe = [](Operation *op) {
    StageInfo stage(op);
    return formatExtents(stage.getParallelExtents()) +
           (stage.getReduced().empty()
                ? ""
                : " over " + formatExtents(stage.getReducedExtents()));
  };
  entries[key] = {
      llvm::to_string(schedule),
      kernel.getName().str() + ": " +
          llvm::join(llvm::map_range(kernel.getStages(), describe), ", ")};
}

std::string ScheduleTable::getDigest() const {
  std::string text;
  for (const auto &[key, entry] : entries)
    text += key + " " + entry.schedule + "\n";
  return hashText(text);
}

void ScheduleTable::print(raw_ostream &os) const {
  os << kHeading << '\n';
  for (const auto &[key, entry] : entries) {
    os << '\n';
    if (!entry.comment.empty())
      os << "// " << entry.comment << '\n';
    os << key << ' ' << entry.schedule << '\n';
  }
}

llvm::Error loadSchedules(tensor_opt::CompileOptions &options) {
  if (options.scheduleTable || options.schedules.empty())
    return llvm::Error::success();
  llvm::Expected<ScheduleTable> table = ScheduleTable::read(options.schedules);
  if (table)
    options.scheduleTable = std::make_shared<ScheduleTable>(std::move(*table));
  return table.takeError();
}

} // namespace mlir::topt
