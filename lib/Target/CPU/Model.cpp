//===- Model.cpp - What the CPU schedules know of the machine -------------===//

#include "Target/CPU/Model.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Target/TargetMachine.h"

using namespace mlir::topt;

CpuModel CpuModel::of(const llvm::TargetMachine &machine) {
  const llvm::Triple &triple = machine.getTargetTriple();
  if (triple.isAArch64())
    return {Family::AArch64, 128, 32, /*hasFma=*/true,
            /*hasMaskedAccess=*/false};
  if (!triple.isX86())
    return {Family::Other, 128, 16, /*hasFma=*/false,
            /*hasMaskedAccess=*/false};

  const llvm::MCSubtargetInfo &features = *machine.getMCSubtargetInfo();
  bool hasFma = features.checkFeatures("+fma");
  if (features.checkFeatures("+avx512f,+avx512vl,+avx512bw,+avx512dq"))
    return {Family::X86, 512, 32, hasFma, /*hasMaskedAccess=*/true};
  if (features.checkFeatures("+avx2"))
    return {Family::X86, 256, 16, hasFma, /*hasMaskedAccess=*/true};
  return {Family::X86, 128, 16, hasFma, /*hasMaskedAccess=*/false};
}
