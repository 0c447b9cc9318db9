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

/// The frequencies that are their own opposites: 0, and the highest if `length`
/// is even.
static Value markEdges(Offloader &o, Value spectrum, int64_t length) {
  Value frequency =
      o.iota(o.b.getI64Type(), o.sizesOf(spectrum), rankOf(spectrum) - 1);
  auto isAt = [&](int64_t number) {
    return o.compare(Comparison::EQ, frequency,
                     o.splatLike(frequency, double(number)));
  };
  Value isEdge = isAt(0);
  return length % 2 ? isEdge : o.apply<OrOp>(isEdge, isAt(length / 2));
}

/// A real signal has a symmetry at the edges. `irfft` ignores what breaks it,
/// but cuFFT does not.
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
  Value isEdge = markEdges(o, spectrum, lengths.back());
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

/// A whole spectrum, whose signal has half the `irfft` of `half` as its real
/// part. Each frequency but the edges stands for its opposite too.
static Value completeSpectrum(Offloader &o, Value half,
                              ArrayRef<int64_t> lengths) {
  Value isEdge = markEdges(o, half, lengths.back());
  half = symmetrize(o, half, lengths);
  half = o.select(isEdge, scale(o, half, 0.5), half);
  Integers rest(shapeOf(half));
  rest.back() = lengths.back() - rest.back();
  Value zeros = o.splat(elementOf(half), GraphShape(rest), 0);
  return ConcatenateOp::create(o.b, o.loc, ValueRange{half, zeros},
                               rankOf(half) - 1);
}

Offloader::Values Offloader::offloadTransform(FftOp op) {
  namespace Flags = tensor_opt::runtime::FftFlags;
  ArrayRef<int64_t> lengths = op.getLengths();
  if (op.getType().getNumElements() == 0 ||
      !has(tensor_opt::runtime::DeviceLibrary::Transforms))
    return {};
  Value input = op.getOperand();
  int64_t batch =
      ShapedType::getNumElements(shapeOf(input).drop_back(lengths.size()));
  auto transform = [&](Value from, int64_t flags, Type to) {
    Integers parameters{flags, batch, std::ssize(lengths)};
    llvm::append_range(parameters, lengths);
    return call(tensor_opt::runtime::gpu_calls::kTransform, from, parameters,
                to)[0];
  };
  int64_t flags = getFftFlags(op);
  double share = 1 / double(ShapedType::getNumElements(lengths));

  // cuFFT may take two real signals as one complex one. A NaN or a large value
  // in either would then spoil the other.
  if (flags & Flags::Real && batch > 1) {
    Value whole = flags & Flags::Inverse
                      ? completeSpectrum(*this, input, lengths)
                      : convert(input, elementOf(op));
    whole = transform(whole, flags & ~Flags::Real, whole.getType());
    if (flags & Flags::Inverse)
      return {scale(*this, RealOp::create(b, loc, whole), 2 * share)};
    return {slice(whole, rankOf(whole) - 1, 0, shapeOf(op).back())};
  }

  if (op.getKind() == FftKind::IRFFT)
    input = symmetrize(*this, input, lengths);
  Value output = transform(input, flags, op.getType());
  return {flags & Flags::Inverse ? scale(*this, output, share) : output};
}

} // namespace mlir::topt
