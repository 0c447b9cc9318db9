//===- MathLibrary.h - Calls of libm and libmvec --------------------------===//

#ifndef TENSOROPT_TARGET_CPU_MATH_MATHLIBRARY_H
#define TENSOROPT_TARGET_CPU_MATH_MATHLIBRARY_H

#include "Support/Emitter.h"
#include "Target/CPU/Model.h"

#include "mlir/IR/BuiltinOps.h"

#include "llvm/ADT/StringSet.h"

namespace mlir::topt {

/// Calls the C library's math functions, and declares them in a module.
class MathLibrary {
public:
  /// LLVM keeps spills out of the way of a path that makes a rare call.
  enum class Frequency : uint8_t { Common, Rare };

  MathLibrary(ModuleOp module, const CpuModel &target)
      : module(module), target(target) {}

  /// C's name for the f64 function that does what `op` does, or empty.
  static StringRef getFunctionName(Operation *op);

  /// Whether one call serves a whole register. glibc 2.36 has libmvec on x86
  /// alone.
  bool isVectorized() const { return target.isX86; }

  /// Says that `name` is called on vectors somewhere. Scalars then get the same
  /// code, since libm and libmvec differ in their last bits.
  void expectVectors(StringRef name) { vectorized.insert(name); }

  /// `arguments` have one type: f32, f64, or a 1-D vector of any length.
  Scalar call(StringRef name, ArrayRef<Scalar> arguments,
              Frequency frequency = Frequency::Common);

private:
  Scalar callSymbol(StringRef symbol, ArrayRef<Scalar> arguments,
                    Frequency frequency);
  Scalar callByLane(StringRef name, ArrayRef<Scalar> arguments,
                    Frequency frequency);
  Scalar callByRegister(StringRef name, ArrayRef<Scalar> arguments,
                        Frequency frequency);

  ModuleOp module;
  CpuModel target;
  llvm::StringSet<> declared, vectorized;
};

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_MATH_MATHLIBRARY_H
