//===- Literal.h - What the library does with the public Literal ----------===//

#ifndef TENSOROPT_EXECUTION_LITERAL_H
#define TENSOROPT_EXECUTION_LITERAL_H

#include "Execution/Shape.h"
#include "TensorOpt/Client/Literal.h"

#include "llvm/Support/Error.h"

namespace tensor_opt {

/// Its members that throw are for users. Compiled code takes it row-major.
using client::Literal;

/// The elements are not initialised.
llvm::Expected<Literal>
allocateLiteral(Shape shape, client::Layout layout = client::Layout::RowMajor);

/// `shape` has as many bytes as `literal`.
Literal reuseMemory(Literal literal, Shape shape);

/// Floats between -1 and 1, integers from 0 to 9, and booleans.
llvm::Expected<Literal> makeRandomLiteral(Shape shape, uint64_t seed);

inline const ElementInfo &infoOf(const Literal &literal) {
  return infoOf(literal.shape());
}
inline llvm::ArrayRef<char> getBytes(const Literal &literal) {
  return {static_cast<const char *>(literal.data()), literal.byteSize()};
}

/// For booleans and integers. Signed ones are extended by their sign.
uint64_t getInteger(const Literal &literal, size_t index);
void setInteger(Literal &literal, size_t index, uint64_t value);

/// For floats and complex numbers.
std::complex<double> getNumber(const Literal &literal, size_t index);
void setNumber(Literal &literal, size_t index, std::complex<double> value);

/// In bytes, for each dimension of a dense array.
Dims getStrides(const Shape &shape, client::Layout layout);

/// Copies an array whose dimensions have those `strides` to row-major order.
void packRows(const Shape &shape, const void *from,
              llvm::ArrayRef<int64_t> strides, void *to);

} // namespace tensor_opt

#endif // TENSOROPT_EXECUTION_LITERAL_H
