//===- Program.cpp - Puts kernels and constants on a device ---------------===//

#include "CodeGen/CodeGen.h"
#include "Dialect/Marks.h"
#include "Kernels/Buffers/Storage.h"
#include "Support/Failure.h"
#include "Support/Stop.h"
#include "Target/GPU/Loader/Kernels.h"
#include "Target/GPU/Loader/Memory.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

using namespace mlir;
using namespace mlir::topt;
using namespace tensor_opt;

/// The driver compiles PTX for any later device, and no kernel needs what came
/// after sm_90.
static StringRef chooseArchitecture(const runtime::Device &device) {
  return device.getArchitecture() >= 90 ? "sm_90" : "sm_80";
}

static llvm::Error compileToPtx(llvm::Module &kernels,
                                llvm::TargetMachine &machine,
                                runtime::Image &image) {
  for (llvm::Function *kernel : getKernels(kernels))
    image.kernels.push_back({kernel->getName().str()});
  SmallString<0> ptx;
  llvm::raw_svector_ostream os(ptx);
  llvm::Error error =
      emitCode(kernels, machine, llvm::CodeGenFileType::AssemblyFile, os);
  image.ptx = ptx.str();
  return orStopped(std::move(error));
}

static llvm::Error loadKernels(ModuleOp module, bool simulates, bool verify,
                               DeviceProgram &program) {
  auto machine = createGpuMachine(chooseArchitecture(program.device));
  if (!machine)
    return machine.takeError();
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  std::unique_ptr<llvm::Module> kernels =
      takeKernels(module, context, **machine, verify);
  if (!kernels)
    return fail("internal error: the kernels are not all in LLVM's dialects");

  if (!simulates)
    if (llvm::Error error = linkLibdevice(*kernels))
      return error;
  optimizeKernels(*kernels, **machine);
  runtime::Image image;
  if (llvm::Error error =
          simulates
              ? compileForSimulator(*kernels, image).moveInto(program.simulated)
              : compileToPtx(*kernels, **machine, image))
    return error;
  return toError(program.device.load(std::move(image), program.kernels));
}

llvm::Expected<std::unique_ptr<DeviceProgram>>
topt::loadProgram(ModuleOp module, runtime::Device &device, bool isSimulated,
                  bool verify) {
  auto program = std::make_unique<DeviceProgram>(DeviceProgram{device});
  if (llvm::Error error = loadKernels(module, isSimulated, verify, *program))
    return error;

  func::FuncOp host = *module.getOps<func::FuncOp>().begin();
  ArrayAttr constants = marks::deviceConstants.take(host);
  program->arenaBytes =
      countBytes(host.getArgumentTypes().drop_back(constants.size()).back())
          .getConstant()
          .value_or(0);
  for (auto value : constants.getAsRange<DenseElementsAttr>()) {
    program->constantBytes += value.getRawData().size();
    if (llvm::Error error =
            internOn(device, value.getRawData(),
                     value.isSplat() ? value.getNumElements() : 1)
                .moveInto(program->constants.emplace_back()))
      return error;
  }
  return program;
}
