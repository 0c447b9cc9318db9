//===- Text.h - Arrays as people type and read them -----------------------===//

#ifndef TENSOROPT_FORMATS_TEXT_H
#define TENSOROPT_FORMATS_TEXT_H

#include "Execution/Literal.h"

namespace tensor_opt {

/// Parses "2x2xf32=1 2 3 4". Commas and brackets may part the elements, one
/// element fills the array, and none means zeros. Without the part before "=",
/// the shape is `expected`.
llvm::Expected<Literal> parseLiteral(llvm::StringRef text,
                                     const Shape *expected = nullptr);

/// The fewest digits that read back as the same element.
std::string formatElement(const Literal &literal, size_t index);

/// In the form that `parseLiteral` reads, unless there are more than
/// `maxElements`: then only both ends of each long dimension are shown.
void printLiteral(const Literal &literal, llvm::raw_ostream &os,
                  size_t maxElements);

} // namespace tensor_opt

#endif // TENSOROPT_FORMATS_TEXT_H
