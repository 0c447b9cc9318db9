//===- Dots.cpp - The instructions behind topt_kernel.dot -----------------===//

#include "Target/CPU/Schedule/Dots.h"

#include "Math/Integer.h"
#include "Math/Real.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

namespace mlir::topt::cpu {

bool hasInstruction(const CpuModel &target, kernel::DotOp dot) {
  if (dot.getOnMatrixUnit())
    return target.hasMatrixUnit && !target.isX86 &&
           (dot.getType().isF32() || dot.getBits() == 8) &&
           dot.getLhsUnsigned() == dot.getRhsUnsigned();
  if (dot.getType().isF32())
    return target.hasBF16Dot;
  if (dot.getBits() == 16)
    return target.isX86 && !dot.getLhsUnsigned() && !dot.getRhsUnsigned();
  return target.hasByteDot &&
         (dot.getLhsUnsigned() != dot.getRhsUnsigned()) == target.isX86;
}

Scalar addDots(const CpuModel &target, kernel::DotOp dot, Scalar sums,
               Scalar lhs, Scalar rhs) {
  Emitter &e = sums.emitter();
  bool isFloat = dot.getType().isF32();
  auto bits = static_cast<int64_t>(dot.getBits());
  auto narrow =
      VectorType::get(target.getLanes(bits),
                      isFloat ? Type(e.getBF16Type()) : e.getIntegerType(bits));
  // x86 takes the unsigned bytes first.
  if (dot.getRhsUnsigned())
    std::swap(lhs, rhs);
  lhs = e.emit<LLVM::BitcastOp>(narrow, lhs);
  rhs = e.emit<LLVM::BitcastOp>(narrow, rhs);
  auto call = [&](const Twine &name, ValueRange operands) {
    return e.wrap(LLVM::CallIntrinsicOp::create(e, sums.getType(),
                                                e.getStringAttr("llvm." + name),
                                                operands)
                      .getResult(0));
  };

  if (!target.isX86)
    return call(isFloat                ? "aarch64.neon.bfdot"
                : dot.getLhsUnsigned() ? "aarch64.neon.udot"
                                       : "aarch64.neon.sdot",
                {sums, lhs, rhs});
  if (isFloat)
    return call("x86.avx512bf16.dpbf16ps.512", {sums, lhs, rhs});
  if (bits == 8)
    return call("x86.avx512.vpdpbusd." + Twine(target.vectorBits),
                {sums, lhs, rhs});
  return sums + call(target.vectorBits == 512   ? "x86.avx512.pmaddw.d.512"
                     : target.vectorBits == 256 ? "x86.avx2.pmadd.wd"
                                                : "x86.sse2.pmadd.wd",
                     {lhs, rhs});
}

Scalar expandDot(kernel::DotOp dot, Scalar lhs, Scalar rhs) {
  Emitter &e = lhs.emitter();
  auto bits = static_cast<int64_t>(dot.getBits());
  auto take = [&](Scalar word, int64_t first, bool isUnsigned) {
    if (dot.getType().isF32())
      return scalar::fromBits(word >> first << bits, dot.getType());
    Scalar top = word << (32 - bits - first);
    return isUnsigned ? top >> (32 - bits)
                      : e.emit<arith::ShRSIOp>(
                            top, e.constant(top.getType(), 32 - bits));
  };
  Scalar sum;
  for (int64_t first = 0; first < 32; first += bits) {
    Scalar left = take(lhs, first, dot.getLhsUnsigned());
    Scalar product = left * take(rhs, first, dot.getRhsUnsigned());
    sum = sum ? sum + product : product;
  }
  return sum;
}

} // namespace mlir::topt::cpu
