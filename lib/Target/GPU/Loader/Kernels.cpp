//===- Kernels.cpp - Kernels as LLVM IR, and as PTX -----------------------===//

#include "Target/GPU/Loader/Kernels.h"

#include "CodeGen/CodeGen.h"
#include "Runtime/Gpu/Cuda/Toolkit.h"
#include "Runtime/Gpu/Device.h"
#include "Support/Failure.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/Linker/Linker.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace mlir;
using namespace mlir::topt;
using tensor_opt::fail;
using tensor_opt::runtime::kOldestArchitecture;

llvm::Expected<std::unique_ptr<llvm::TargetMachine>>
topt::createGpuMachine(StringRef architecture) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  llvm::Triple triple("nvptx64-nvidia-cuda");
  std::string ignored;
  const llvm::Target *target =
      llvm::TargetRegistry::lookupTarget(triple, ignored);

  std::unique_ptr<llvm::MCSubtargetInfo> known(
      target->createMCSubtargetInfo(triple, "", ""));
  StringRef digits = architecture;
  int number = 0;
  if (!known->isCPUStringValid(architecture) || !digits.consume_front("sm_") ||
      digits.consumeInteger(10, number) || number < kOldestArchitecture)
    return fail("the GPU architecture must be sm_80 or a later one, such as "
                "sm_90, but is '{0}'",
                architecture);
  // LLVM writes the oldest PTX that knows the architecture. Before version 8.1
  // a kernel takes only 4 KiB of parameters, which fusion can exceed.
  bool isOlderThanPtx81 = llvm::is_contained({80, 86, 87, 89, 90}, number);
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, architecture, isOlderThanPtx81 ? "+ptx81" : "",
      llvm::TargetOptions(), std::nullopt));
}

std::unique_ptr<llvm::Module> topt::takeKernels(ModuleOp module,
                                                llvm::LLVMContext &context,
                                                llvm::TargetMachine &machine,
                                                bool verify) {
  OwningOpRef<ModuleOp> device = ModuleOp::create(module.getLoc());
  auto &ops = device->getBody()->getOperations();
  for (auto kernels :
       llvm::make_early_inc_range(module.getOps<gpu::GPUModuleOp>())) {
    ops.splice(ops.end(), kernels.getBody()->getOperations());
    kernels.erase();
  }
  std::unique_ptr<llvm::Module> result =
      translateToLLVM(*device, context, machine, verify);
  if (result)
    for (llvm::Function *callee : getLibdeviceCallees(*result)) {
      callee->setDoesNotAccessMemory();
      callee->setWillReturn();
    }
  return result;
}

SmallVector<llvm::Function *> topt::getKernels(llvm::Module &module) {
  return llvm::filter_to_vector(
      llvm::make_pointer_range(module), [](llvm::Function *function) {
        return function->getCallingConv() == llvm::CallingConv::PTX_Kernel;
      });
}

SmallVector<llvm::Function *> topt::getLibdeviceCallees(llvm::Module &module) {
  return llvm::filter_to_vector(
      llvm::make_pointer_range(module), [](llvm::Function *function) {
        return function->isDeclaration() &&
               function->getName().starts_with("__nv_");
      });
}

static SmallVector<std::string> getLibdevicePaths() {
  if (const char *path = std::getenv("TOPT_LIBDEVICE"))
    return {path};
  SmallVector<std::string> paths;
  for (const std::string &root : tensor_opt::runtime::cuda::getToolkitFolders())
    paths.push_back(root + "/nvvm/libdevice/libdevice.10.bc");
  return paths;
}

llvm::Error topt::linkLibdevice(llvm::Module &module) {
  SmallVector<llvm::Function *> callees = getLibdeviceCallees(module);
  if (callees.empty())
    return llvm::Error::success();
  SmallVector<std::string> paths = getLibdevicePaths();
  auto *path = llvm::find_if(
      paths, [](StringRef path) { return llvm::sys::fs::exists(path); });
  if (path == paths.end())
    return fail("the program needs {0} from the CUDA toolkit's libdevice, "
                "which is not at {1}; install tensor-opt[cuda], or set "
                "CUDA_HOME to the toolkit or TOPT_LIBDEVICE to the file",
                callees.front()->getName(), llvm::join(paths, " or "));

  auto refuse = [&](const Twine &reason) {
    return fail("{0} cannot serve as libdevice: {1}", *path, reason.str());
  };
  auto file = llvm::MemoryBuffer::getFile(*path);
  if (!file)
    return refuse(file.getError().message());
  auto library = llvm::getLazyBitcodeModule(**file, module.getContext());
  if (!library)
    return refuse(llvm::toString(library.takeError()));
  (*library)->setTargetTriple(module.getTargetTriple());
  (*library)->setDataLayout(module.getDataLayout());
  if (llvm::Linker::linkModules(module, std::move(*library),
                                llvm::Linker::LinkOnlyNeeded))
    return refuse("it does not link");
  if (callees = getLibdeviceCallees(module); !callees.empty())
    return refuse("it has no " + callees.front()->getName());

  for (llvm::GlobalObject &object : module.global_objects())
    if (auto *function = dyn_cast<llvm::Function>(&object);
        !object.isDeclaration() &&
        (!function ||
         function->getCallingConv() != llvm::CallingConv::PTX_Kernel))
      object.setLinkage(llvm::GlobalValue::InternalLinkage);
  return llvm::Error::success();
}

void topt::optimizeKernels(llvm::Module &module, llvm::TargetMachine &machine) {
  // O2 takes vector loads apart. The back end would join them again, but the
  // simulator must see them as the GPU does.
  runLLVMPasses(module, machine, "default<O2>,function(load-store-vectorizer)");
}
