//===- ModelPass.h - The passes that depend on the machine model ----------===//

#ifndef TENSOROPT_TARGET_CPU_MODELPASS_H
#define TENSOROPT_TARGET_CPU_MODELPASS_H

#include "CodeGen/Machines.h"
#include "Target/CPU/Model.h"

#include "mlir/Pass/Pass.h"

namespace mlir::topt {

std::unique_ptr<Pass> createPackWeightsPass(const CpuModel &model);
std::unique_ptr<Pass> createChooseSchedulesPass(const CpuModel &model);
std::unique_ptr<Pass> createScheduleKernelsPass(const CpuModel &model);
std::unique_ptr<Pass> createVectorizePass(const CpuModel &model);
std::unique_ptr<Pass> createLowerMathPass(const CpuModel &model);

/// Has the model of its pipeline, or the one that its option names.
template <typename Generated>
class ModelPass : public Generated {
public:
  explicit ModelPass(const CpuModel &model = {}) : model(model) {}
  ModelPass(const ModelPass &other) : Generated(other), model(other.model) {}

  CpuModel getModel() const {
    return vectors.hasValue() ? CpuModel::of(vectors.getValue()) : model;
  }

private:
  CpuModel model;
  Pass::Option<VectorSet> vectors{
      *this, "model", llvm::cl::desc("The kind of CPU"),
      llvm::cl::init(VectorSet::Avx2),
      llvm::cl::values(clEnumValN(VectorSet::Sse, "sse", ""),
                       clEnumValN(VectorSet::Avx2, "avx2", ""),
                       clEnumValN(VectorSet::Avx512, "avx512", ""),
                       clEnumValN(VectorSet::Neon, "neon", ""),
                       clEnumValN(VectorSet::Generic, "generic", ""))};
};

} // namespace mlir::topt

#endif // TENSOROPT_TARGET_CPU_MODELPASS_H
