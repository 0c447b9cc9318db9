//===- Program.cpp - What a program keeps on a device ---------------------===//

#include "Target/GPU/Loader/Program.h"

#include "CodeGen/CodeGen.h"
#include "Dialect/Marks.h"
#include "Kernels/Buffers/Storage.h"
#include "Support/Failure.h"
#include "Support/Stop.h"
#include "Target/GPU/Loader/Kernels.h"
#include "Target/GPU/Loader/Memory.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace mlir::topt;
using namespace tensor_opt;
namespace json = llvm::json;

enum Part : uint8_t { Description, Code, FirstConstant };

/// The driver compiles PTX for any later device, and no kernel needs what came
/// after sm_90.
StringRef DeviceView::getArchitecture() const {
  return device.getArchitecture() >= 90 ? "sm_90" : "sm_80";
}

static llvm::Error compileToPtx(llvm::Module &kernels,
                                llvm::TargetMachine &machine,
                                runtime::Image &image) {
  for (llvm::Function *kernel : getKernels(kernels))
    image.kernels.push_back({kernel->getName().str()});
  changeSignsAsBits(kernels);
  SmallString<0> ptx;
  llvm::raw_svector_ostream os(ptx);
  llvm::Error error =
      emitCode(kernels, machine, llvm::CodeGenFileType::AssemblyFile, os);
  image.code = ptx.str();
  return orStopped(std::move(error));
}

static llvm::Error compileKernels(ModuleOp module, const DeviceView &view,
                                  bool verify, runtime::Image &image) {
  auto machine = createGpuMachine(view.getArchitecture());
  if (!machine)
    return machine.takeError();
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  std::unique_ptr<llvm::Module> kernels =
      takeKernels(module, context, **machine, verify);
  if (!kernels)
    return fail("internal error: the kernels are not all in LLVM's dialects");

  if (!view.isSimulated)
    if (llvm::Error error = linkLibdevice(*kernels))
      return error;
  optimizeKernels(*kernels, **machine);
  return view.isSimulated ? compileForSimulator(*kernels, image)
                          : compileToPtx(*kernels, **machine, image);
}

llvm::Error topt::compileProgram(ModuleOp module, const DeviceView &view,
                                 bool verify,
                                 function_ref<llvm::Error(StringRef)> addPart) {
  runtime::Image image;
  if (llvm::Error error = compileKernels(module, view, verify, image))
    return error;
  json::Array kernels, repeats, libraries;
  for (const runtime::KernelImage &kernel : image.kernels)
    kernels.push_back(json::Array{kernel.name, kernel.maxThreads,
                                  kernel.parameterBytes, kernel.sharedBytes,
                                  kernel.localBytes});
  for (auto [library, isThere] : view.libraries)
    libraries.push_back(json::Array{int(library), isThere});

  func::FuncOp host = *module.getOps<func::FuncOp>().begin();
  ArrayAttr constants = marks::deviceConstants.take(host);
  Type arena = host.getArgumentTypes().drop_back(constants.size()).back();
  SmallVector<StringRef> parts{"", image.code};
  for (auto value : constants.getAsRange<DenseElementsAttr>()) {
    parts.emplace_back(value.getRawData().data(), value.getRawData().size());
    repeats.push_back(value.isSplat() ? value.getNumElements() : 1);
  }
  std::string description = llvm::formatv(
      "{0}", json::Value(json::Object{
                 {"kernels", std::move(kernels)},
                 {"libraries", std::move(libraries)},
                 {"repeats", std::move(repeats)},
                 {"arena", countBytes(arena).getConstant().value_or(0)}}));
  parts[Description] = description;
  for (StringRef part : parts)
    if (llvm::Error error = addPart(part))
      return error;
  return llvm::Error::success();
}

/// This very build wrote the parts, and checksums have kept them so.
static json::Object readDescription(ArrayRef<StringRef> parts) {
  return std::move(*cantFail(json::parse(parts[Description])).getAsObject());
}

bool topt::suitsDevice(ArrayRef<StringRef> parts, const DeviceView &view) {
  json::Object description = readDescription(parts);
  return llvm::all_of(
      *description.getArray("libraries"), [&](const json::Value &answer) {
        const json::Array &fields = *answer.getAsArray();
        return !view.device.prepare(runtime::DeviceLibrary(
                   *fields[0].getAsInteger())) == fields[1].getAsBoolean();
      });
}

llvm::Expected<std::unique_ptr<DeviceProgram>>
topt::loadProgram(ArrayRef<StringRef> parts, const DeviceView &view) {
  json::Object description = readDescription(parts);
  auto program = std::make_unique<DeviceProgram>(DeviceProgram{view.device});
  program->arenaBytes = *description.getInteger("arena");

  runtime::Image image{parts[Code].str()};
  for (const json::Value &kernel : *description.getArray("kernels")) {
    const json::Array &fields = *kernel.getAsArray();
    auto number = [&](size_t i) { return *fields[i].getAsInteger(); };
    image.kernels.push_back({fields[0].getAsString()->str(), nullptr, number(1),
                             number(2), number(3), number(4)});
  }
  if (view.isSimulated)
    if (llvm::Error error =
            linkForSimulator(image).moveInto(program->simulated))
      return error;
  if (llvm::Error error =
          toError(view.device.load(std::move(image), program->kernels)))
    return error;

  for (auto [bytes, repeats] : llvm::zip_equal(
           parts.drop_front(FirstConstant), *description.getArray("repeats")))
    if (llvm::Error error = internOn(view.device, {bytes.data(), bytes.size()},
                                     *repeats.getAsInteger())
                                .moveInto(program->constants.emplace_back()))
      return error;
  return program;
}
