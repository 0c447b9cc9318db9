//===- Names.cpp - What a C program may call a function -------------------===//

#include "AheadOfTime/Names.h"

#include "Runtime/Symbols.h"
#include "Support/Failure.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tensor_opt;

static bool isWordCharacter(char c) { return isAlnum(c) || c == '_'; }

std::string tensor_opt::toWord(StringRef text) {
  std::string word = text.str();
  std::ranges::replace_if(word, std::not_fn(isWordCharacter), '_');
  return word;
}

bool tensor_opt::isCIdentifier(StringRef name) {
  return !name.empty() && !isDigit(name[0]) && all_of(name, isWordCharacter);
}

/// Of C and C++, with what their compilers predefine.
static constexpr StringLiteral kKeywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char class co_await co_return co_yield compl concept const const_cast "
    "consteval constexpr constinit continue decltype default delete do double "
    "dynamic_cast else enum explicit export extern false float for friend goto "
    "if inline int linux long main mutable namespace new noexcept not not_eq "
    "nullptr operator or or_eq private protected public register "
    "reinterpret_cast requires restrict return short signed sizeof static "
    "static_assert static_cast std struct switch template this thread_local "
    "throw true try typedef typeid typename typeof typeof_unqual union unix "
    "unsigned using virtual void volatile while xor xor_eq";

Error tensor_opt::checkEntryName(StringRef name) {
  auto refuse = [&](StringRef reason) {
    return fail("--entry-name cannot be '{0}', which is {1}", name, reason);
  };
  if (!isCIdentifier(name))
    return refuse("not a C identifier");
  if (is_contained(split(kKeywords, ' '), name) || name.starts_with("_") ||
      name.ends_with("_t"))
    return refuse("reserved in C or C++");
  if (name.starts_with("topt_"))
    return refuse("reserved for the runtime");
  if (runtime::findSymbol(name.str()))
    return refuse("a name in the C library");
  return Error::success();
}

std::string tensor_opt::suggestEntryName(StringRef path) {
  std::string stem = toWord(sys::path::stem(path));
  if (path != "<stdin>")
    for (std::string name : {stem, "model_" + stem})
      if (!errorToBool(checkEntryName(name)))
        return name;
  return "model";
}
