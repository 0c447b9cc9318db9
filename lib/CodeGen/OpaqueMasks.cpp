//===- OpaqueMasks.cpp - Decides which accesses are masked on AVX ---------===//

#include "CodeGen/CodeGen.h"
#include "CodeGen/Machines.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"

using namespace mlir::topt;

constexpr unsigned kRegisterBits = 256;

static void makeOpaque(llvm::CallInst &access, unsigned maskOperand) {
  llvm::Value *mask = access.getArgOperand(maskOperand);
  unsigned lanes =
      llvm::cast<llvm::FixedVectorType>(mask->getType())->getNumElements();
  if (llvm::isa<llvm::Constant>(mask) || lanes < 2 || lanes > 32 ||
      !llvm::isPowerOf2_32(lanes))
    return;
  llvm::IRBuilder<> builder(&access);
  auto *wide = llvm::FixedVectorType::get(
      builder.getIntNTy(std::min(64U, kRegisterBits / lanes)), lanes);
  auto *barrier = llvm::InlineAsm::get(
      llvm::FunctionType::get(wide, {wide}, /*isVarArg=*/false), "", "=x,0",
      /*hasSideEffects=*/false);
  llvm::CallInst *hidden =
      builder.CreateCall(barrier, builder.CreateSExt(mask, wide));
  hidden->setDoesNotAccessMemory();
  access.setArgOperand(maskOperand, builder.CreateIsNeg(hidden));
}

/// Whether `store` may put back, in some lanes, what was loaded from there.
static bool storesBlend(llvm::StoreInst &store) {
  auto strip = [](llvm::Value *value) {
    auto *cast = llvm::dyn_cast<llvm::BitCastInst>(value);
    return cast ? cast->getOperand(0) : value;
  };
  auto *blend =
      llvm::dyn_cast<llvm::SelectInst>(strip(store.getValueOperand()));
  return blend && blend->getType()->isVectorTy() &&
         llvm::any_of(blend->operands(), [&](llvm::Value *side) {
           return llvm::isa<llvm::LoadInst>(strip(side));
         });
}

void mlir::topt::makeMasksOpaque(llvm::Module &module,
                                 const llvm::TargetMachine &machine) {
  if (getVectorSet(machine) != VectorSet::Avx2)
    return;
  for (llvm::Function &function : module) {
    // LLVM would make these masked stores, which are microcoded on AMD's CPUs.
    for (llvm::Instruction &instruction : llvm::instructions(function))
      if (auto *store = llvm::dyn_cast<llvm::StoreInst>(&instruction);
          store && storesBlend(*store))
        store->setVolatile(true);
    bool isLoad = function.getIntrinsicID() == llvm::Intrinsic::masked_load;
    if (isLoad || function.getIntrinsicID() == llvm::Intrinsic::masked_store)
      for (llvm::User *user : function.users())
        makeOpaque(*llvm::cast<llvm::CallInst>(user), isLoad ? 1 : 2);
  }
}
