//===- Transforms.cpp - Fourier transforms go to cuFFT --------------------===//

#include "Conversion/LinearAlgebra/LinearAlgebra.h"
#include "Runtime/Gpu/Call.h"
#include "Target/GPU/Libraries/Offload.h"

namespace mlir::topt {

/// `spectrum` at the negated frequencies of all but its last dimension.
static Value mirror(Offloader &o, Value spectrum, int64_t dimensions) {
  for (int64_t i :
       llvm::seq(rankOf(spectrum) - dimensions, rankOf(spectrum) - 1)) {
    if (shapeOf(spectrum)[i] == 1)
      continue;
    Value first = o.slice(spectrum, i, 0, 1);
    Value rest = o.slice(spectrum, i, 1, shapeOf(spectrum)[i]);
    rest = ReverseOp::create(o.b, o.loc, rest, ArrayRef(i));
    spectrum = ConcatenateOp::create(o.b, o.loc, ValueRange{first, rest}, i);
  }
  return spectrum;
}

/// A real signal has a symmetry at the frequency 0, and at the highest if its
/// length is even. `irfft` ignores what breaks it, but cuFFT does not.
static Value symmetrize(Offloader &o, Value spectrum,
                        ArrayRef<int64_t> lengths) {
  Value real = RealOp::create(o.b, o.loc, spectrum);
  Value imaginary = ImagOp::create(o.b, o.loc, spectrum);
  Value evenReal = real, oddImaginary = o.splatLike(real, 0);
  if (lengths.size() > 1) {
    Value other = mirror(o, spectrum, std::ssize(lengths));
    auto halve = [&](Value x) {
      return o.apply<MulOp>(x, o.splatLike(x, 0.5));
    };
    evenReal =
        o.apply<AddOp>(halve(real), halve(RealOp::create(o.b, o.loc, other)));
    oddImaginary = o.apply<SubOp>(halve(imaginary),
                                  halve(ImagOp::create(o.b, o.loc, other)));
  }
  Value frequency =
      o.iota(o.b.getI64Type(), o.sizesOf(spectrum), rankOf(spectrum) - 1);
  auto isAt = [&](int64_t number) {
    return o.compare(Comparison::EQ, frequency,
                     o.splatLike(frequency, double(number)));
  };
  Value isEdge = isAt(0);
  if (lengths.back() % 2 == 0)
    isEdge = o.apply<OrOp>(isEdge, isAt(lengths.back() / 2));
  Value chosen = o.select(isEdge, evenReal, real);
  return ComplexOp::create(o.b, o.loc, chosen,
                           o.select(isEdge, oddImaginary, imaginary));
}

/// A complex product would make NaN of an infinity's other part.
static Value scale(Offloader &o, Value signal, double factor) {
  auto scalePart = [&](Value part) {
    return o.apply<MulOp>(part, o.splatLike(part, factor));
  };
  if (!isa<ComplexType>(elementOf(signal)))
    return scalePart(signal);
  Value real = scalePart(RealOp::create(o.b, o.loc, signal));
  return ComplexOp::create(o.b, o.loc, real,
                           scalePart(ImagOp::create(o.b, o.loc, signal)));
}

Offloader::Values Offloader::offloadTransform(FftOp op) {
  ArrayRef<int64_t> lengths = op.getLengths();
  if (op.getType().getNumElements() == 0 ||
      !has(tensor_opt::runtime::DeviceLibrary::Transforms))
    return {};
  Value input = op.getOperand();
  Integers parameters{
      getFftFlags(op),
      ShapedType::getNumElements(shapeOf(input).drop_back(lengths.size())),
      std::ssize(lengths)};
  llvm::append_range(parameters, lengths);
  if (op.getKind() == FftKind::IRFFT)
    input = symmetrize(*this, input, lengths);
  Value output = call(tensor_opt::runtime::gpu_calls::kTransform, input,
                      parameters, op.getType())[0];
  if (parameters[0] & tensor_opt::runtime::FftFlags::Inverse)
    return {
        scale(*this, output, 1 / double(ShapedType::getNumElements(lengths)))};
  return {output};
}

} // namespace mlir::topt
