//===- MathLibrary.cpp - Calls of libm and libmvec ------------------------===//

#include "Target/CPU/Math/MathLibrary.h"

#include "Math/Integer.h"
#include "Math/Real.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"

#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::topt;

StringRef MathLibrary::getFunctionName(Operation *op) {
  using namespace math;
  if (isa<PowFOp>(op))
    return "pow";
  if (isa<arith::RemFOp>(op))
    return "fmod";
  if (isa<AcosOp, AcoshOp, AsinOp, AsinhOp, AtanOp, Atan2Op, AtanhOp, CbrtOp,
          CosOp, CoshOp, ErfOp, ErfcOp, ExpOp, Exp2Op, ExpM1Op, LogOp, Log10Op,
          Log1pOp, Log2Op, SinOp, SinhOp, TanOp, TanhOp>(op))
    return op->getName().stripDialect();
  return {};
}

static std::string getScalarSymbol(StringRef name, Scalar argument) {
  return (name + (scalar::isDouble(argument) ? "" : "f")).str();
}

Scalar MathLibrary::call(StringRef name, ArrayRef<Scalar> arguments,
                         Frequency frequency) {
  Type type = arguments[0].getType();
  if (!isVectorized() || name == "fmod" || !vectorized.contains(name))
    return isa<VectorType>(type)
               ? callByLane(name, arguments, frequency)
               : callSymbol(getScalarSymbol(name, arguments[0]), arguments,
                            frequency);
  if (isa<VectorType>(type))
    return callByRegister(name, arguments, frequency);
  Emitter &e = arguments[0].emitter();
  Scalars vectors = llvm::map_to_vector<4>(arguments, [&](Scalar argument) {
    return e.emit<vector::BroadcastOp>(VectorType::get(2, type), argument);
  });
  return e.emit<vector::ExtractOp>(callByRegister(name, vectors, frequency), 0);
}

Scalar MathLibrary::callSymbol(StringRef symbol, ArrayRef<Scalar> arguments,
                               Frequency frequency) {
  Emitter &e = arguments[0].emitter();
  Type type = arguments[0].getType();
  auto signature = LLVM::LLVMFunctionType::get(
      type, SmallVector<Type>(arguments.size(), type));
  if (declared.insert(symbol).second && !module.lookupSymbol(symbol)) {
    OpBuilder::InsertionGuard guard(e);
    e.setInsertionPointToStart(module.getBody());
    auto function = LLVM::LLVMFuncOp::create(e, symbol, signature);
    // Nothing reads errno, so equal calls may merge and leave loops.
    function.setMemoryEffectsAttr(LLVM::MemoryEffectsAttr::get(
        e.getContext(),
        SmallVector<LLVM::ModRefInfo>(6, LLVM::ModRefInfo::NoModRef)));
    function.setNoUnwind(true);
    function.setWillReturn(true);
    // LLVM would fold or rewrite a function that it knows, in one copy alone.
    SmallVector<StringRef> attributes{"nobuiltin"};
    if (frequency == Frequency::Rare)
      attributes.push_back("cold");
    function.setPassthroughAttr(e.getStrArrayAttr(attributes));
  }
  return e.wrap(LLVM::CallOp::create(e, signature, symbol, toValues(arguments))
                    .getResult());
}

Scalar MathLibrary::callByLane(StringRef name, ArrayRef<Scalar> arguments,
                               Frequency frequency) {
  Emitter &e = arguments[0].emitter();
  auto type = cast<VectorType>(arguments[0].getType());
  Value result = arguments[0];
  for (int64_t lane = 0; lane < type.getNumElements(); ++lane) {
    Scalars elements = llvm::map_to_vector<4>(arguments, [&](Scalar argument) {
      return e.wrap(vector::ExtractOp::create(e, argument, lane));
    });
    result = vector::InsertOp::create(e, call(name, elements, frequency),
                                      result, lane);
  }
  return e.wrap(result);
}

/// `count` lanes from `first` on. The last lane repeats to fill them, since any
/// other value might send the library down a slow path.
static Scalar takeLanes(Scalar x, int64_t first, int64_t count) {
  int64_t last = cast<VectorType>(x.getType()).getNumElements() - 1;
  SmallVector<int64_t> lanes =
      llvm::map_to_vector(llvm::seq(first, first + count),
                          [&](int64_t lane) { return std::min(lane, last); });
  return x.emitter().emit<vector::ShuffleOp>(x, x, lanes);
}

Scalar MathLibrary::callByRegister(StringRef name, ArrayRef<Scalar> arguments,
                                   Frequency frequency) {
  Emitter &e = arguments[0].emitter();
  int64_t length = cast<VectorType>(arguments[0].getType()).getNumElements();
  int64_t lanes = target.vectorBits / scalar::getWidth(arguments[0]);
  // The x86-64 vector function ABI: SSE, AVX2 or AVX-512, without a mask.
  char isa = target.vectorBits == 512   ? 'e'
             : target.vectorBits == 256 ? 'd'
                                        : 'b';
  std::string symbol = llvm::formatv("_ZGV{0}N{1}{2}_{3}", isa, lanes,
                                     std::string(arguments.size(), 'v'),
                                     getScalarSymbol(name, arguments[0]));

  Scalar result;
  for (int64_t first = 0; first < length; first += lanes) {
    Scalars pieces = llvm::map_to_vector<4>(arguments, [&](Scalar argument) {
      return takeLanes(argument, first, lanes);
    });
    Scalar piece = takeLanes(callSymbol(symbol, pieces, frequency), 0, length);
    // Operands of one length make this a single LLVM shuffle.
    SmallVector<int64_t> merged =
        llvm::map_to_vector(llvm::seq(length), [&](int64_t lane) {
          return lane < first ? lane : length + lane - first;
        });
    result = result ? e.emit<vector::ShuffleOp>(result, piece, merged) : piece;
  }
  return result;
}
