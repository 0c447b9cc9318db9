//===- Model.cpp - What the CPU schedules know of the machine -------------===//

#include "Target/CPU/Model.h"

#include "CodeGen/Machines.h"

#include "llvm/MC/MCSubtargetInfo.h"

using namespace mlir::topt;

CpuModel CpuModel::of(VectorSet vectors) {
  if (vectors == VectorSet::Avx2)
    return {vectors};
  if (vectors == VectorSet::Avx512)
    return {.vectors = vectors,
            .vectorBits = 512,
            .vectorRegisters = 32,
            .maxShuffledStride = 8,
            .hasMaskRegisters = true};
  bool isNeon = vectors == VectorSet::Neon;
  return {.vectors = vectors,
          .isX86 = vectors == VectorSet::Sse,
          .vectorBits = 128,
          .vectorRegisters = isNeon ? 32 : 16,
          .hasFma = isNeon,
          .hasMaskedAccess = false};
}

CpuModel CpuModel::of(const llvm::TargetMachine &machine) {
  CpuModel model = of(getVectorSet(machine));
  auto has = [&](const char *feature) {
    return machine.getMCSubtargetInfo()->checkFeatures(feature);
  };
  if (model.isX86)
    model.hasFma = has("+fma");
  if (model.vectors == VectorSet::Avx2) {
    model.hasByteDot = has("+avxvnni");
  } else if (model.vectors == VectorSet::Avx512) {
    model.hasByteDot = has("+avx512vnni");
    model.hasBF16Dot = has("+avx512bf16");
  } else if (model.vectors == VectorSet::Neon) {
    model.hasByteDot = has("+dotprod");
    model.hasBF16Dot = has("+bf16");
    model.hasMatrixUnit = has("+i8mm,+bf16,+dotprod");
  }
  return model;
}
