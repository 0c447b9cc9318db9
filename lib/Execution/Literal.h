//===- Literal.h - An array in this process's memory ----------------------===//

#ifndef TENSOROPT_EXECUTION_LITERAL_H
#define TENSOROPT_EXECUTION_LITERAL_H

#include "Execution/Shape.h"
#include "Runtime/Memory.h"

#include "llvm/Support/Error.h"

#include <complex>

namespace tensor_opt {

/// Dense and row-major, as compiled code takes it.
class Literal {
public:
  /// The elements are not initialised.
  static llvm::Expected<Literal> allocate(Shape shape);

  /// Floats between -1 and 1, integers from 0 to 9, and booleans.
  static llvm::Expected<Literal> random(Shape shape, uint64_t seed);

  const Shape &getShape() const { return shape; }
  const ElementType &getElementType() const { return *shape.element; }
  size_t size() const { return shape.getElementCount(); }

  char *data() const { return static_cast<char *>(buffer.get()); }
  llvm::MutableArrayRef<char> getBytes() const {
    return {data(), size() * shape.element->bytes};
  }

  /// For booleans and integers. Signed ones are extended by their sign.
  uint64_t getInteger(size_t index) const;
  void setInteger(size_t index, uint64_t value);

  /// For floats and complex numbers.
  std::complex<double> getNumber(size_t index) const;
  void setNumber(size_t index, std::complex<double> value);

private:
  Literal(Shape shape, runtime::Buffer buffer)
      : shape(std::move(shape)), buffer(std::move(buffer)) {}

  double getPart(size_t index) const;
  void setPart(size_t index, double value);

  Shape shape;
  runtime::Buffer buffer;
};

} // namespace tensor_opt

#endif // TENSOROPT_EXECUTION_LITERAL_H
