//===- Report.cpp - What the compiler made of a program, for its user -----===//

#include "Compiler/Explain/Report.h"

#include "Support/Failure.h"

#include "llvm/ADT/StringExtras.h"

using namespace tensor_opt;
using llvm::formatv;

static std::string formatNumber(double value) {
  return formatv(value < 10    ? "{0:f2}"
                 : value < 100 ? "{0:f1}"
                               : "{0:f0}",
                 value);
}

std::string tensor_opt::formatTime(Seconds time) {
  double value = time.count();
  const char *unit = " s";
  for (const char *smaller : {" ms", " us", " ns"})
    if (value < 1) {
      value *= 1000;
      unit = smaller;
    }
  return formatNumber(value) + unit;
}

static void printWrapped(llvm::raw_ostream &os, llvm::StringRef text,
                         unsigned indent) {
  constexpr size_t kColumns = 100;
  size_t column = indent;
  os.indent(indent);
  for (llvm::StringRef word : llvm::split(text, ' ')) {
    if (column > indent && column + 1 + word.size() > kColumns) {
      column = indent + 1;
      (os << '\n').indent(column);
    }
    if (column > indent) {
      os << ' ';
      ++column;
    }
    os << word;
    column += word.size();
  }
  os << '\n';
}

static std::string describeTime(const Report::Step &step,
                                const runtime::Profile::Step &timed,
                                const Measurement &measured, bool hasRates) {
  Seconds each = Seconds(timed.time) / timed.runs;
  std::string text = formatv("time: {0} ({1:P0})",
                             formatTime(Seconds(timed.time) / measured.calls),
                             timed.time / measured.time);
  if (timed.runs != measured.calls)
    text +=
        formatv(" in {0} of {1}",
                countOf(llvm::divideNearest(timed.runs, measured.calls), "run"),
                formatTime(each));
  if (timed.covered > 1)
    return text + formatv(", with the next {0} of its launch",
                          countOf(timed.covered - 1, "step"))
                      .str();
  for (auto [amount, unit] :
       {std::pair(step.flops, " GFLOP/s"), std::pair(step.bytes, " GB/s")})
    if (hasRates && amount > 0 && each.count() > 0)
      text += ", " + formatNumber(*amount / each.count() / 1e9) + unit;
  return text;
}

void Report::printSizes(llvm::raw_ostream &os, llvm::StringRef text) {
  os << "Sizes\n";
  printWrapped(os, text, 2);
}

void Report::print(llvm::raw_ostream &os, std::optional<size_t> callBytes,
                   const std::optional<Measurement> &measured) const {
  if (!sizes.empty())
    printSizes(os, sizes);
  if (!remarks.empty())
    os << "Remarks\n";
  for (const std::string &remark : remarks)
    printWrapped(os, remark, 2);

  os << "Steps\n";
  unsigned width = std::to_string(steps.size()).size() + 2;
  for (auto [number, step] : llvm::enumerate(steps)) {
    os << llvm::format_decimal(int64_t(number), width);
    os.indent(2 + 2 * step.depth) << step.title << '\n';
    unsigned indent = width + 4 + 2 * step.depth;
    for (const std::string &detail : step.details)
      printWrapped(os, detail, indent);
    if (measured && measured->profile.getStep(number).runs > 0)
      printWrapped(os,
                   describeTime(step, measured->profile.getStep(number),
                                *measured, !isGeneral),
                   indent);
  }

  os << formatv("Memory\n  arena: {0:N} bytes{1}\n", arenaBytes,
                isGeneral ? " at the estimates" : "");
  for (auto [number, buffer] : llvm::enumerate(temporaries))
    os << formatv("    t{0}: {1}, {2:N} bytes at {3:N}, steps {4} to {5}\n",
                  number, buffer.type, buffer.bytes, buffer.offset,
                  buffer.firstStep, buffer.lastStep);
  if (!isGeneral)
    os << formatv("  scratch: {0:N} bytes, and {1:N} for each thread\n",
                  std::max<int64_t>(workspaceBytes - arenaBytes, 0),
                  scratchBytes);
  else if (callBytes)
    os << formatv("  workspace: {0:N} bytes for these arguments\n", *callBytes);
  if (measured)
    os << formatv("Time\n  {0} a call, the mean of {1}\n",
                  formatTime(measured->time / measured->calls),
                  measured->calls);
}
