//===- Diagnostics.cpp - From MLIR's diagnostics to one error -------------===//

#include "Import/Diagnostics.h"

#include "Import/OpNames.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::topt;
using tensor_opt::Failure;

static constexpr unsigned kMaxErrors = 10;
/// A line that holds a constant may be megabytes long.
static constexpr size_t kMaxLineLength = 240;
static constexpr size_t kMaxMessageLength = 2000;

static std::string abridge(StringRef text, size_t length) {
  return text.size() <= length ? text.str()
                               : (text.take_front(length) + "...").str();
}

static std::string describe(FileLineColLoc location) {
  return llvm::formatv("{0}:{1}:{2}: ", location.getFilename().getValue(),
                       location.getLine(), location.getColumn());
}

/// The first place in another file than `location`'s, such as the Python that
/// JAX traced.
static FileLineColLoc findOrigin(Location all, FileLineColLoc location) {
  FileLineColLoc origin;
  all->walk([&](Location part) {
    auto candidate = dyn_cast<FileLineColLoc>(part);
    if (!candidate || candidate.getFilename() == location.getFilename())
      return WalkResult::advance();
    origin = candidate;
    return WalkResult::interrupt();
  });
  return origin;
}

DiagnosticCollector::DiagnosticCollector(MLIRContext &context,
                                         llvm::SourceMgr &sources)
    : sources(sources), handler(&context, [this](Diagnostic &diagnostic) {
        collect(diagnostic);
      }) {
  context.printOpOnDiagnostic(false);
}

void DiagnosticCollector::collect(Diagnostic &diagnostic) {
  if (diagnostic.getSeverity() != DiagnosticSeverity::Error ||
      ++errorCount > kMaxErrors)
    return;
  print(diagnostic, "error");
  for (const Diagnostic &note : diagnostic.getNotes())
    print(note, "note");

  auto location = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
  if (!location)
    return;
  if (errorCount == 1)
    place = {location.getFilename().str(), location.getLine(),
             location.getColumn()};
  if (FileLineColLoc origin = findOrigin(diagnostic.getLocation(), location))
    text += describe(origin) + "note: the op came from here\n";
}

void DiagnosticCollector::print(const Diagnostic &diagnostic,
                                StringRef severity) {
  auto location = diagnostic.getLocation()->findInstanceOf<FileLineColLoc>();
  std::string message = diagnostic.str();
  if (StringRef name = location ? getForeignOpAt(location) : ""; !name.empty())
    message = nameSourceOp(message, name);
  text += llvm::formatv("{0}{1}: {2}\n", location ? describe(location) : "",
                        severity, abridge(message, kMaxMessageLength));
  if (location)
    printSourceLine(location);
}

StringRef
DiagnosticCollector::getTextFromLineOf(FileLineColLoc location) const {
  const llvm::MemoryBuffer *buffer = sources.getMemoryBuffer(1);
  if (buffer->getBufferIdentifier() != location.getFilename().getValue() ||
      location.getLine() == 0 || location.getColumn() == 0)
    return {};
  SMLoc start = sources.FindLocForLineAndColumn(1, location.getLine(), 1);
  if (!start.isValid())
    return {};
  return buffer->getBuffer().drop_front(start.getPointer() -
                                        buffer->getBufferStart());
}

/// The place of an op is that of its name. Empty for any other place.
StringRef DiagnosticCollector::getForeignOpAt(FileLineColLoc location) const {
  StringRef name = getTextFromLineOf(location).substr(location.getColumn() - 1);
  name.consume_front("\"");
  name = name.take_while(
      [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.'; });
  return isForeignDialect(name.split('.').first) ? name : "";
}

void DiagnosticCollector::printSourceLine(FileLineColLoc location) {
  StringRef line = getTextFromLineOf(location);
  if (!line.data())
    return;
  line = line.take_front(kMaxLineLength + 1).take_until([](unsigned char c) {
    return c < ' ' && c != '\t';
  });
  size_t column = location.getColumn();
  if (column > line.size() + 1)
    return;
  text += abridge(line, kMaxLineLength) + "\n";
  for (char c : line.take_front(column - 1))
    text += c == '\t' ? '\t' : ' ';
  text += "^\n";
}

llvm::Error DiagnosticCollector::takeError() {
  errorCount = 0;
  std::string message = StringRef(std::exchange(text, "")).rtrim().str();
  if (message.empty())
    message = "internal error: a pass failed without saying why";
  // It quotes the input, which may be binary, or be cut inside a character.
  if (!llvm::json::isUTF8(message))
    message = llvm::json::fixUTF8(message);
  return llvm::make_error<Failure>(message, std::exchange(place, {}));
}

llvm::Error topt::toSourceError(llvm::Error error, StringRef file) {
  std::string message = llvm::toString(std::move(error));
  Failure::Place place{file.str()};
  StringRef rest = message;
  if (!rest.consume_front(file) || !rest.consume_front(":") ||
      rest.consumeInteger(10, place.line) || !rest.consume_front(":") ||
      rest.consumeInteger(10, place.column))
    place = {};
  return llvm::make_error<Failure>(message, place);
}
