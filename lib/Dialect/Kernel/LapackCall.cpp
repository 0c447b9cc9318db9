//===- LapackCall.cpp - Describes a call of topt_lapack -------------------===//

#include "Dialect/Kernel/LapackCall.h"
#include "Support/Types.h"

#include "mlir/IR/BuiltinTypes.h"

namespace mlir::topt {

std::optional<Element> getLapackElement(Type element) {
  if (element.isSignlessInteger(32))
    return Element::I32;
  bool isComplex = isa<ComplexType>(element);
  Type real = getRealPart(element);
  if (real.isF32())
    return isComplex ? Element::C64 : Element::F32;
  if (real.isF64())
    return isComplex ? Element::C128 : Element::F64;
  return std::nullopt;
}

SmallVector<int64_t> getLapackParameters(LapackRoutine routine, int64_t flags,
                                         size_t batchRank, TypeRange operands,
                                         TypeRange results) {
  ArrayRef<int64_t> batch =
      cast<ShapedType>(operands.front()).getShape().take_front(batchRank);
  SmallVector<int64_t> parameters{static_cast<int64_t>(routine), flags,
                                  ShapedType::getNumElements(batch)};
  for (TypeRange types : {operands, results}) {
    for (Type type : types) {
      auto tensor = cast<ShapedType>(type);
      ArrayRef<int64_t> sizes = tensor.getShape().drop_front(batchRank);
      parameters.push_back(static_cast<int64_t>(
          getLapackElement(tensor.getElementType()).value()));
      llvm::append_range(parameters, sizes);
      parameters.append(2 - sizes.size(), 1);
    }
  }
  return parameters;
}

namespace {
/// The `Element`, the rows and the columns.
using Buffer = std::array<int64_t, 3>;

struct Buffers {
  SmallVector<Buffer> operands, results;
};
} // namespace

/// The buffers of Runtime/Library/Problem.h. They follow from the first of
/// `given`, and from the others where the routine leaves a choice.
static std::optional<Buffers> getBuffers(LapackRoutine routine, int64_t flags,
                                         ArrayRef<Buffer> given) {
  auto at = [&](size_t i) { return i < given.size() ? given[i] : Buffer(); };
  const auto [element, m, n] = given.front();
  constexpr int64_t i32 = 'i';
  bool isSingle = element == 's' || element == 'c';
  int64_t real = isSingle ? 's' : 'd', complex = isSingle ? 'c' : 'z';
  int64_t k = std::min(m, n), steps = std::max<int64_t>(m - 1, 0);
  Buffer a{element, m, n}, square{element, m, m}, vector{element, m, 1};
  Buffer info{i32, 1, 1}, eigenvalues{complex, m, 1}, order{i32, n, 1};
  Buffer tau{element, std::min(k, at(1)[1]), 1};
  // The other operand of a product with a matrix of m rows.
  auto factor = [&](size_t i) {
    return (flags & LapackFlags::Left) ? Buffer{element, m, at(i)[2]}
                                       : Buffer{element, at(i)[1], m};
  };
  if (element == i32)
    return std::nullopt;

  switch (routine) {
  case LapackRoutine::Gees:
    return {{{square}, {square, square, eigenvalues, info}}};
  case LapackRoutine::Geev: {
    Buffer vectors{at(2)[0] == element ? element : complex, m, m};
    return {{{square}, {eigenvalues, vectors, vectors, info}}};
  }
  case LapackRoutine::Gehrd:
    return {{{square}, {square, {element, steps, 1}, info}}};
  case LapackRoutine::Geqp3:
    return {{{a, order}, {a, order, {element, k, 1}}}};
  case LapackRoutine::Geqrf:
    return {{{a}, {a, {element, k, 1}}}};
  case LapackRoutine::Gesdd:
  case LapackRoutine::Gesvd: {
    bool isFull = at(2)[2] == m && at(3)[1] == n;
    int64_t kept = at(2)[2] == 0 ? 0 : k;
    Buffer u{element, m, isFull ? m : kept}, vt{element, isFull ? n : kept, n};
    return {{{a}, {{real, k, 1}, u, vt, info}}};
  }
  case LapackRoutine::Orgqr:
    if (n > m)
      return std::nullopt;
    return {{{a, tau}, {a}}};
  case LapackRoutine::Ormqr:
    return {{{a, tau, factor(2)}, {factor(2)}}};
  case LapackRoutine::Syevd:
    return {{{square}, {square, {real, m, 1}, info}}};
  case LapackRoutine::Sytrd:
    return {
        {{square},
         {square, {real, m, 1}, {real, steps, 1}, {element, steps, 1}, info}}};
  case LapackRoutine::CholeskyUpdate:
    if (element != real)
      return std::nullopt;
    return {{{square, vector}, {square}}};
  case LapackRoutine::PerturbedGtsv: {
    Buffer b{element, m, at(3)[2]};
    return {{{vector, vector, vector, b}, {b}}};
  }
  // These have ops, and become calls only in a later phase.
  case LapackRoutine::Getrf:
  case LapackRoutine::Potrf:
  case LapackRoutine::Trsm:
    break;
  }
  return std::nullopt;
}

bool suitsRoutine(ArrayRef<int64_t> parameters, size_t numOperands) {
  SmallVector<Buffer> given;
  for (size_t i = 3; i < parameters.size(); i += 3)
    given.push_back({parameters[i], parameters[i + 1], parameters[i + 2]});
  std::optional<Buffers> needed =
      getBuffers(LapackRoutine(parameters[0]), parameters[1], given);
  return needed &&
         ArrayRef(given).take_front(numOperands) ==
             ArrayRef(needed->operands) &&
         ArrayRef(given).drop_front(numOperands) == ArrayRef(needed->results);
}

} // namespace mlir::topt
