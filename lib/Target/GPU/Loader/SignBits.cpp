//===- SignBits.cpp - Negation that keeps the bits of a NaN ---------------===//

#include "Target/GPU/Loader/Kernels.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

/// Whether `user` makes the same of every NaN.
static bool isArithmetic(const User *user) {
  return isa<BinaryOperator, FCmpInst, FPExtInst, FPTruncInst, FPToSIInst,
             FPToUIInst>(user) ||
         match(user, m_Intrinsic<Intrinsic::fma>()) ||
         match(user, m_Intrinsic<Intrinsic::fmuladd>());
}

/// Hidden from the back end, which would make `neg` of an `xor` with it again.
static Value *getSignBit(IRBuilder<> &b, unsigned width) {
  Type *type = b.getIntNTy(width);
  std::string constraints = width == 16   ? "=h,n"
                            : width == 32 ? "=r,n"
                                          : "=l,n";
  auto *move = InlineAsm::get(FunctionType::get(type, type, /*isVarArg=*/false),
                              ("mov.b" + Twine(width) + " $0, $1;").str(),
                              constraints, /*hasSideEffects=*/false);
  return b.CreateCall(move, b.getInt(APInt::getSignMask(width)));
}

static void replaceSignOps(Function &function) {
  for (Instruction &op : make_early_inc_range(instructions(function))) {
    bool negates = op.getOpcode() == Instruction::FNeg;
    if ((!negates && !match(&op, m_FAbs(m_Value()))) ||
        all_of(op.users(), isArithmetic))
      continue;
    IRBuilder<> b(&op);
    Value *sign = getSignBit(b, op.getType()->getScalarSizeInBits());
    if (auto *vector = dyn_cast<VectorType>(op.getType()))
      sign = b.CreateVectorSplat(vector->getElementCount(), sign);
    Value *bits = b.CreateBitCast(op.getOperand(0), sign->getType());
    bits = negates ? b.CreateXor(bits, sign)
                   : b.CreateAnd(bits, b.CreateNot(sign));
    op.replaceAllUsesWith(b.CreateBitCast(bits, op.getType()));
    op.eraseFromParent();
  }
}

void mlir::topt::changeSignsAsBits(llvm::Module &module) {
  for (llvm::Function &function : module)
    replaceSignOps(function);
}
