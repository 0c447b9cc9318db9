//===- Cufft.cpp - cuFFT, loaded at run time ------------------------------===//

#include "Runtime/Gpu/Cuda/Cufft.h"

#include "Runtime/Gpu/Cuda/Toolkit.h"

using namespace tensor_opt::runtime;
using namespace tensor_opt::runtime::cuda;
using namespace FftFlags;

static constexpr size_t kMostPlans = 256;

Fault Cufft::open(Stream &stream) {
  return bindLibrary<CufftFunctions>(*this, "cufft", 11, stream.driver.version);
}

static Fault check(int status) {
  return checkStatus("cuFFT", status, CufftFunctions::findStatus(status));
}

static cufftType getType(const Transform &transform) {
  bool isDouble = transform.has(Double);
  if (!transform.has(FftFlags::Real))
    return isDouble ? CUFFT_Z2Z : CUFFT_C2C;
  if (transform.has(Inverse))
    return isDouble ? CUFFT_Z2D : CUFFT_C2R;
  return isDouble ? CUFFT_D2Z : CUFFT_R2C;
}

Fault Cufft::findPlan(Stream &stream, const Transform &transform, Plan &plan) {
  std::vector<long long> key(transform.lengths.begin(),
                             transform.lengths.end());
  key.insert(key.end(), {transform.batch, getType(transform)});
  if (auto found = plans.find(key); found != plans.end()) {
    plan = found->second;
    return {};
  }
  if (plans.size() == kMostPlans) {
    if (Fault fault = stream.synchronize())
      return fault;
    for (auto &[its, old] : plans)
      cufftDestroy(old.handle);
    plans.clear();
  }

  if (int status = cufftCreate(&plan.handle))
    return check(status);
  int status = cufftSetAutoAllocation(plan.handle, 0);
  if (!status)
    status = cufftMakePlanMany64(
        plan.handle, int(transform.lengths.size()), key.data(), nullptr, 1, 0,
        nullptr, 1, 0, getType(transform), transform.batch, &plan.workBytes);
  if (!status)
    status = cufftSetStream(plan.handle, stream.handle);
  if (status)
    cufftDestroy(plan.handle);
  else
    plans[key] = plan;
  return check(status);
}

Fault Cufft::transform(Stream &stream, const Transform &transform) {
  Plan plan;
  if (Fault fault = findPlan(stream, transform, plan))
    return fault;
  Scratch scratch(stream);
  void *input = const_cast<void *>(transform.input);
  // Only this kind overwrites its input.
  if (transform.has(FftFlags::Real) && transform.has(Inverse)) {
    int64_t length = transform.lengths.back();
    size_t bytes = transform.batch * (transform.countPoints() / length) *
                   (length / 2 + 1) * (transform.has(Double) ? 16 : 8);
    if ((input = scratch.take(bytes)))
      scratch.fault = stream.copy(input, transform.input, bytes);
  }
  void *work = plan.workBytes ? scratch.take(plan.workBytes) : nullptr;
  if (scratch.fault)
    return scratch.fault;
  int status = work ? cufftSetWorkArea(plan.handle, work) : 0;
  if (!status)
    status =
        cufftXtExec(plan.handle, input, transform.output,
                    transform.has(Inverse) ? CUFFT_INVERSE : CUFFT_FORWARD);
  return check(status);
}
