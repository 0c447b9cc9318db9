//===- Machines.cpp - LLVM's description of a CPU -------------------------===//

#include "CodeGen/Machines.h"

#include "Support/Failure.h"

#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"

#include <mutex>

using namespace llvm;
using namespace mlir;
using tensor_opt::fail;

static void initializeX86() {
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
}

static void initializeAArch64() {
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
}

static const Target *findTarget(const Triple &triple) {
  static std::once_flag x86, aarch64;
  if (triple.getArch() == Triple::x86_64)
    std::call_once(x86, initializeX86);
  else if (triple.getArch() == Triple::aarch64)
    std::call_once(aarch64, initializeAArch64);
  else
    return nullptr;
  std::string error;
  return TargetRegistry::lookupTarget(triple, error);
}

static std::string getHostFeatures() {
  SubtargetFeatures features;
  for (const auto &[name, present] : sys::getHostCPUFeatures())
    features.AddFeature(name, present);
  return features.getString();
}

Expected<std::unique_ptr<TargetMachine>>
topt::createTargetMachine(StringRef tripleName, StringRef cpu) {
  Triple host(sys::getProcessTriple());
  Triple triple =
      tripleName.empty() ? host : Triple(Triple::normalize(tripleName));
  const Target *target = findTarget(triple);
  if (!target)
    return fail("the target triple must be for x86_64 or aarch64, but is '{0}'",
                tripleName);

  std::string features;
  if (cpu == "native" || (cpu.empty() && tripleName.empty())) {
    if (triple.getArch() != host.getArch())
      return fail("this machine's CPU does not run {0}", triple.str());
    cpu = sys::getHostCPUName();
    features = getHostFeatures();
  } else if (cpu.empty()) {
    cpu = triple.isX86() ? "x86-64" : "generic";
  } else {
    std::unique_ptr<MCSubtargetInfo> known(
        target->createMCSubtargetInfo(triple, "", ""));
    if (!known->isCPUStringValid(cpu))
      return fail("'{0}' is not a CPU for {1}", cpu, triple.str());
    // LLVM would abort on meeting a 32-bit CPU.
    known.reset(target->createMCSubtargetInfo(triple, cpu, ""));
    if (triple.isX86() && !known->checkFeatures("+64bit"))
      return fail("'{0}' is not a 64-bit CPU", cpu);
  }
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(
      triple, cpu, features, TargetOptions(), Reloc::PIC_, CodeModel::Small));
}

const TargetMachine &topt::getHostMachine() {
  // Never destroyed, as a thread may be compiling while the process exits.
  static const TargetMachine *host =
      cantFail(createTargetMachine("", "")).release();
  return *host;
}

Expected<std::shared_ptr<const TargetMachine>>
topt::getRunnableMachine(StringRef name) {
  if (name.empty() || name == "native")
    return std::shared_ptr<const TargetMachine>(std::shared_ptr<void>(),
                                                &getHostMachine());
  auto machine = createTargetMachine("", name);
  if (!machine)
    return machine.takeError();
  for (const auto &[feature, present] : sys::getHostCPUFeatures())
    if (!present &&
        (*machine)->getMCSubtargetInfo()->checkFeatures(("+" + feature).str()))
      return fail("this CPU cannot run code for '{0}': it lacks {1}", name,
                  feature);
  return std::shared_ptr<const TargetMachine>(std::move(*machine));
}

topt::VectorSet topt::getVectorSet(const TargetMachine &machine) {
  const Triple &triple = machine.getTargetTriple();
  if (!triple.isX86())
    return triple.isAArch64() ? VectorSet::Neon : VectorSet::Generic;
  const MCSubtargetInfo &features = *machine.getMCSubtargetInfo();
  if (features.checkFeatures("+avx512f,+avx512vl,+avx512bw,+avx512dq"))
    return VectorSet::Avx512;
  return features.checkFeatures("+avx2") ? VectorSet::Avx2 : VectorSet::Sse;
}
