//===- Scanner.cpp - A look at the text before it is parsed ---------------===//

#include "Import/Text/Scanner.h"
#include "Import/Source.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/CheckedArithmetic.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::topt;
using llvm::Error;
using llvm::Expected;
using llvm::MemoryBuffer;

namespace {

bool isWordCharacter(char c) {
  return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$';
}

/// In custom or in generic form.
bool namesVhloOp(StringRef text) {
  if (!text.consume_front("\"vhlo."))
    return text.starts_with("vhlo.");
  return text.drop_while(isWordCharacter).starts_with("\"(");
}

/// The element count of the type in `> : tensor<2x3xi1>`, if it is boolean.
std::optional<uint64_t> countBooleans(StringRef text) {
  for (StringRef token : {">", ":", "tensor<"})
    if (text = text.ltrim(); !text.consume_front(token))
      return std::nullopt;
  std::optional<uint64_t> count = 1;
  for (uint64_t size = 0; count && !text.consumeInteger(10, size);) {
    count = llvm::checkedMulUnsigned(*count, size);
    text.consume_front("x");
  }
  return text.starts_with("i1>") ? count : std::nullopt;
}

/// Turns two hex digits an element into a bit an element.
std::string packBooleans(StringRef digits) {
  std::string bits(llvm::divideCeil(digits.size(), 16), '\0');
  for (size_t i = 0; i < digits.size() / 2; ++i)
    if (digits[2 * i] != '0' || digits[2 * i + 1] != '0')
      bits[i / 8] = static_cast<char>(bits[i / 8] | 1 << i % 8);
  return llvm::toHex(bits);
}

/// One pass over the text that knows its strings, comments and brackets, and
/// collects the edits that the parser needs.
class Scanner {
public:
  Scanner(StringRef name, StringRef text) : name(name), text(text) {}

  Error scan();
  bool hasEdits() const { return !edits.empty(); }
  std::unique_ptr<MemoryBuffer> applyEdits() const;

private:
  struct Edit {
    size_t begin, end;
    std::string replacement;
  };

  /// An open bracket, and where the latest op directly inside it began.
  struct Scope {
    char bracket;
    unsigned line = 0;
    size_t column = 0;
    /// Those of an affine expression, since the last comma.
    unsigned operators = 0;
  };

  Error scanWord(bool startsLine);
  Error scanAlias(StringRef word, StringRef rest);
  Error reachDepth(size_t beyondBrackets);
  Error countOperator();
  void scanString();
  void scanLocation();
  void beginOp();
  void defineLocations();
  size_t findStringEnd(size_t quote) const;
  Error error(const Twine &what) const {
    return errorAt(name, line, position - lineStart + 1, what);
  }

  StringRef name, text;
  size_t position = 0, lineStart = 0;
  unsigned line = 1, openAngles = 0;
  int64_t opCount = 0;
  SmallVector<Scope> scopes{Scope{'{'}};
  std::vector<Edit> edits;
  std::string locationAliases;
  /// How deep the value of each alias nests, and the one being defined.
  llvm::StringMap<size_t> aliasDepths;
  size_t *openAlias = nullptr;
  bool isOpenAliasLocation = false;
};

Error Scanner::scan() {
  if (text.starts_with("'") || text.starts_with("b'"))
    return error("this is the repr of a Python string; write or print the "
                 "string itself");
  bool startsLine = true;
  while (position < text.size()) {
    char c = text[position];
    if (llvm::isSpace(c)) {
      ++position;
      if (c == '\n') {
        ++line;
        lineStart = position;
        startsLine = true;
      }
      continue;
    }
    // Text that was copied from a web page, or from a terminal.
    if (c == '\xC2' && text.substr(position).starts_with("\xC2\xA0")) {
      edits.push_back({position, position + 2, "  "});
      position += 2;
      continue;
    }
    if (c == '\x1B')
      return error("this is a terminal's colour code; save the program as "
                   "plain text");
    bool first = std::exchange(startsLine, false);
    if (first && (c == '%' || c == '"'))
      beginOp();
    if (opCount > maxOpCount)
      return error("the program has more than " + Twine(maxOpCount) +
                   " ops; write repeated work as a loop");
    if (namesVhloOp(text.substr(position)))
      return error("this is VHLO as text, which has no stable syntax; give the "
                   "bytes of the portable artifact, or StableHLO text");
    if (first && c == '#') // An alias is no op.
      scopes.back().line = 0;

    if (c == '"') {
      scanString();
    } else if (c == '/' && text.substr(position).starts_with("//")) {
      if (text.substr(position).starts_with("// -----"))
        defineLocations();
      position = std::min(text.find_first_of("\r\n", position), text.size());
    } else if (isWordCharacter(c) || StringRef("%#@^!").contains(c)) {
      if (Error failure = scanWord(first))
        return failure;
    } else {
      if (c == '(' || c == '[' || c == '{')
        scopes.push_back({c});
      else if ((c == ')' || c == ']' || c == '}') && scopes.size() > 1)
        scopes.pop_back();
      else if (c == '<')
        ++openAngles;
      else if (c == '>' && openAngles > 0 && text[position - 1] != '-')
        --openAngles;
      else if (c == ',')
        scopes.back().operators = 0;
      if (c == '+' || c == '-' || c == '*')
        if (Error failure = countOperator())
          return failure;
      if (Error failure = reachDepth(0))
        return failure;
      ++position;
    }
  }
  defineLocations();
  return Error::success();
}

Error Scanner::reachDepth(size_t beyondBrackets) {
  size_t depth = scopes.size() - 1 + openAngles + beyondBrackets;
  if (depth > maxBracketDepth)
    return error("brackets nest more than " + Twine(maxBracketDepth) + " deep");
  if (openAlias && depth > 0) // The brackets of `loc(...)` add no level.
    *openAlias = std::max(*openAlias, depth - isOpenAliasLocation);
  return Error::success();
}

/// An expression nests without brackets.
Error Scanner::countOperator() {
  Scope &scope = scopes.back();
  if (scope.bracket != '{' && ++scope.operators > maxBracketDepth)
    return error("an expression has more than " + Twine(maxBracketDepth) +
                 " operators");
  return Error::success();
}

/// The use of an alias nests as deep as its value would. MLIR recurses into it.
Error Scanner::scanAlias(StringRef word, StringRef rest) {
  if (scopes.size() == 1 && rest.ltrim().starts_with("=")) {
    openAlias = &(aliasDepths[word] = 0);
    isOpenAliasLocation = rest.ltrim("= ").starts_with("loc(");
    return Error::success();
  }
  auto found = aliasDepths.find(word);
  if (found == aliasDepths.end() || &found->second == openAlias)
    return Error::success();
  return reachDepth(found->second);
}

Error Scanner::scanWord(bool startsLine) {
  StringRef rest = text.substr(position);
  StringRef word =
      rest.take_front(1 + rest.drop_front().take_while(isWordCharacter).size());
  if (startsLine && (word == "HloModule" || word == "ENTRY"))
    return error("this is HLO text, not StableHLO; print the program with "
                 "`jax.jit(f).lower(...).as_text()`, before compiling it and "
                 "without dialect=\"hlo\"");
  if (rest.starts_with("dense_resource<__elided__>"))
    return error("this constant was elided when the program was printed, so "
                 "its values are lost; print it with `as_text()` or "
                 "`mlir_module()` in JAX, and without `large_elements_limit` "
                 "or --mlir-elide-elementsattrs-if-larger");
  // MLIR takes quadratic time over a list of sizes.
  if (llvm::isDigit(word.front()) && word.count('x') > maxBracketDepth)
    return error("this type has more than " + Twine(maxBracketDepth) +
                 " dimensions");
  if (word == "floordiv" || word == "ceildiv" || word == "mod")
    if (Error failure = countOperator())
      return failure;
  if (word.front() == '#' || word.front() == '!')
    if (Error failure = scanAlias(word, rest.substr(word.size())))
      return failure;
  // Other words at the start of a line, such as `cond`, continue an op.
  if (startsLine && llvm::isAlpha(word.front()) &&
      (word.contains('.') || word == "return" || word == "call" ||
       word == "module"))
    beginOp();
  position += word.size();
  if (rest.starts_with("loc(") && scopes.back().line && openAngles == 0)
    scanLocation();
  return Error::success();
}

void Scanner::beginOp() {
  if (scopes.back().bracket != '{')
    return;
  ++opCount;
  if (scopes.size() == 1)
    openAlias = nullptr;
  scopes.back().line = line;
  scopes.back().column = position - lineStart + 1;
  openAngles = 0; // The `<=` of an integer set is never closed.
}

/// The position of the closing quote, or of the end of the line without one.
size_t Scanner::findStringEnd(size_t quote) const {
  size_t end = quote;
  for (bool escaped = true; escaped;) {
    size_t from = end + 1;
    end = std::min(text.find('"', from), text.size());
    StringRef piece = text.slice(from, end);
    if (size_t newline = piece.find('\n'); newline != StringRef::npos)
      return from + newline;
    escaped =
        end < text.size() && (piece.size() - piece.rtrim('\\').size()) % 2;
  }
  return end;
}

void Scanner::scanString() {
  size_t begin = position + 1, end = findStringEnd(position);
  bool isDense = text.take_front(position).ends_with("dense<");
  position = end + text.substr(end).starts_with("\"");
  StringRef digits = text.slice(begin, end);
  if (isDense && digits.consume_front("0x") && digits.size() % 2 == 0 &&
      countBooleans(text.substr(position)) == digits.size() / 2 &&
      llvm::all_of(digits, llvm::isHexDigit))
    edits.push_back({begin + 2, end, packBooleans(digits)});
}

/// At the parenthesis of an op's `loc(...)`. Only a bare alias may be used
/// before its definition, so the new location is an alias defined last of all.
void Scanner::scanLocation() {
  size_t end = position;
  for (unsigned depth = 0;; ++end) {
    if (end < text.size() && text[end] == '"')
      end = findStringEnd(end);
    if (end >= text.size() || text[end] == '\n' || depth > maxBracketDepth)
      return;
    if (text[end] == '(' || text[end] == '[')
      ++depth;
    else if ((text[end] == ')' || text[end] == ']') && --depth == 0)
      break;
  }
  Scope &op = scopes.back();
  std::string alias = llvm::formatv("#line{0}_{1}", op.line, op.column);
  llvm::raw_string_ostream os(locationAliases);
  os << alias << " = loc(callsite(\"";
  llvm::printEscapedString(name, os);
  os << "\":" << op.line << ':' << op.column << " at "
     << text.slice(position + 1, end) << ")) ";
  edits.push_back({position + 1, end, alias});
  op.line = 0;
  position = end + 1;
}

/// Adds no line before a split marker, as those after it keep their numbers.
void Scanner::defineLocations() {
  if (locationAliases.empty())
    return;
  if (position == text.size())
    locationAliases.insert(0, "\n");
  edits.push_back({position, position, std::exchange(locationAliases, {})});
}

std::unique_ptr<MemoryBuffer> Scanner::applyEdits() const {
  size_t size = text.size();
  for (const Edit &edit : edits)
    size += edit.replacement.size() - (edit.end - edit.begin);
  auto result = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(size, name);
  if (!result)
    return nullptr;
  char *out = result->getBufferStart();
  size_t copied = 0;
  for (const Edit &edit : edits) {
    out = llvm::copy(text.slice(copied, edit.begin), out);
    out = llvm::copy(edit.replacement, out);
    copied = edit.end;
  }
  llvm::copy(text.substr(copied), out);
  return result;
}

} // namespace

Expected<std::unique_ptr<MemoryBuffer>>
topt::scanText(std::unique_ptr<MemoryBuffer> source) {
  StringRef name = source->getBufferIdentifier();
  Scanner scanner(name, source->getBuffer());
  if (Error failure = scanner.scan())
    return failure;
  if (!scanner.hasEdits())
    return source;
  if (std::unique_ptr<MemoryBuffer> edited = scanner.applyEdits())
    return edited;
  return errorAt(name, 1, 1, "there is not enough memory to read this program");
}
