//===- Compilation.cpp - One program, from text to machine code -----------===//

#include "Compiler/Compilation.h"

#include "CodeGen/CodeGen.h"
#include "CodeGen/Machines.h"
#include "Compiler/Cache/BuildIdentity.h"
#include "Compiler/Cache/DiskCache.h"
#include "Compiler/Estimates.h"
#include "Compiler/Passes.h"
#include "Compiler/Pipelines.h"
#include "Compiler/ScheduleTable.h"
#include "Dialect/Kernel/KernelOps.h"
#include "Dialect/Marks.h"
#include "Import/Admission.h"
#include "Import/Bytecode/Bytecode.h"
#include "Import/Bytecode/Vhlo/Artifact.h"
#include "Import/Passes.h"
#include "Import/Source.h"
#include "Runtime/HostFunctions.h"
#include "Support/Stop.h"
#include "Target/CPU/Backend.h"
#include "Target/CPU/HostCode.h"
#include "Target/CPU/Passes.h"
#include "Target/GPU/Backend.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace mlir::topt;
using tensor_opt::fail;

static constexpr size_t kMaxContextBytes = 1 << 20;
static constexpr size_t kBytesPerCompilation = 32 << 10;

Compilation::ReusedContext::ReusedContext() : MLIRContext(Threading::DISABLED) {
  DialectRegistry registry;
  registerInputDialects(registry);
  registerLLVMTranslations(registry);
  appendDialectRegistry(registry);
  // For the attributes that exporters leave. `admitProgram` refuses such ops.
  allowUnregisteredDialects();
}

Compilation::Compilation(const tensor_opt::CompileOptions &options)
    : options(options) {
  timing.setEnabled(options.printTiming);
  timer = timing.getRootScope();
}

void Compilation::charge(size_t bytes) {
  context->bytes += bytes;
  if (context->bytes > kMaxContextBytes)
    context.retire();
}

func::FuncOp Compilation::getFunction() {
  return module->lookupSymbol<func::FuncOp>(functionName);
}

llvm::Error Compilation::emitError(const Twine &message) {
  mlir::emitError(functionPlace, message);
  return diagnostics.takeError();
}

llvm::Error
Compilation::runPasses(function_ref<void(OpPassManager &)> addPasses) {
  PassManager pm(&*context, ModuleOp::getOperationName());
  pm.enableVerifier(options.verifyPasses);
  pm.enableTiming(timer);
  addPasses(pm);
  headroom.watch(pm);
  watchForStop(pm);
  if (succeeded(pm.run(*module)))
    return llvm::Error::success();
  if (llvm::Error error = headroom.takeError())
    return error;
  return orStopped(diagnostics.takeError());
}

static std::string listNames(ArrayRef<func::FuncOp> functions) {
  constexpr size_t kMaxListed = 20;
  std::string names = llvm::join(
      llvm::map_range(functions.take_front(kMaxListed),
                      [](func::FuncOp f) { return "@" + f.getName().str(); }),
      ", ");
  return functions.size() > kMaxListed ? names + ", ..." : names;
}

llvm::Error Compilation::chooseFunction() {
  StringRef file = sources.getMemoryBuffer(1)->getBufferIdentifier();
  auto functions =
      llvm::filter_to_vector(module->getOps<func::FuncOp>(),
                             [](func::FuncOp f) { return !f.isExternal(); });
  if (functions.empty())
    return fail("{0} defines no function", file);

  functionName = options.function.empty()
                     ? "main"
                     : StringRef(options.function).ltrim('@');
  if (!llvm::is_contained(functions, getFunction())) {
    if (!options.function.empty())
      return fail("{0} defines no function @{1}; it has {2}", file,
                  functionName, listNames(functions));
    if (llvm::any_of(functions, [](func::FuncOp f) { return f.isPublic(); }))
      llvm::erase_if(functions, [](func::FuncOp f) { return !f.isPublic(); });
    if (functions.size() > 1)
      return fail("{0} has no @main, so name the function to run: {1}", file,
                  listNames(functions));
    functionName = functions.front().getName();
  }

  for (auto function : module->getOps<func::FuncOp>())
    function.setPrivate();
  getFunction().setPublic();
  functionPlace = getFunction().getLoc();
  return llvm::Error::success();
}

/// What is never called need not be supported. Upstream's symbol-dce gives up
/// on the unregistered ops that StableHLO is read into.
static void eraseUnreachable(ModuleOp module, func::FuncOp entry) {
  SymbolTable symbols(module);
  llvm::SetVector<Operation *> reached;
  reached.insert(entry);
  AttrTypeWalker uses;
  uses.addWalk([&](SymbolRefAttr use) {
    if (Operation *symbol = symbols.lookup(use.getRootReference()))
      reached.insert(symbol);
  });
  for (size_t i = 0; i < reached.size(); ++i)
    reached[i]->walk([&](Operation *op) {
      uses.walk(op->getRawDictionaryAttrs());
      if (Attribute properties = op->getPropertiesAsAttribute())
        uses.walk(properties);
    });
  for (auto function :
       llvm::make_early_inc_range(module.getOps<func::FuncOp>()))
    if (!reached.contains(function))
      function.erase();
}

/// The blobs in bytecode are aligned from its start, so that must be too. An
/// artifact's are copied, from any address.
static std::unique_ptr<llvm::MemoryBuffer>
openSource(llvm::MemoryBufferRef source) {
  constexpr llvm::Align kAlignment = llvm::Align::Constant<bytecodeAlignment>();
  if (isBytecode(source) && !isPortableArtifact(source) &&
      !llvm::isAddrAligned(kAlignment, source.getBufferStart()))
    if (auto copy = llvm::WritableMemoryBuffer::getNewUninitMemBuffer(
            source.getBufferSize(), source.getBufferIdentifier(), kAlignment)) {
      llvm::copy(source.getBuffer(), copy->getBufferStart());
      return copy;
    }
  return llvm::MemoryBuffer::getMemBuffer(source, !isPortableArtifact(source));
}

llvm::Error Compilation::load(llvm::MemoryBufferRef source) {
  charge(kBytesPerCompilation + source.getBufferSize());
  if (llvm::Error error = headroom.checkForParsing(source))
    return error;
  TimingScope parsing = timer.nest("Parse");
  auto prepared = prepareSource(openSource(source));
  if (!prepared)
    return toSourceError(prepared.takeError(), source.getBufferIdentifier());
  sources.AddNewSourceBuffer(std::move(*prepared), SMLoc());
  module = isBytecode(source) || isPortableArtifact(source)
               ? parseBytecode(sources, &*context)
               : parseSourceFile<ModuleOp>(sources, &*context);
  if (!module)
    return diagnostics.takeError();
  parsing.stop();
  // Nothing checks that the accesses of a kernel stay within its buffers.
  if (getRecordedTarget(*module))
    return fail("{0} holds kernels, not a program; save their schedules with "
                "`tensor-opt --emit=schedules`, and give that file with the "
                "original program",
                source.getBufferIdentifier());

  if (llvm::Error error = chooseFunction())
    return error;
  eraseUnreachable(*module, getFunction());
  if (failed(admitProgram(*module)))
    return diagnostics.takeError();
  if (options.explain || options.profile)
    explainer.emplace(getFunction(), source.getBufferIdentifier());
  if (options.resolveCall &&
      failed(bindHostCalls(*module, options.resolveCall, hostFunctions)))
    return diagnostics.takeError();
  if (llvm::Error error = runPasses(addImport))
    return error;
  return matchEstimates(options.estimates, getFunction().getArgumentTypes())
      .moveInto(estimates);
}

void Compilation::resetAttributes() {
  dropDiscardableAttributes(*module);
  if (!options.donatedArguments.empty())
    marks::donated.set(
        getFunction(),
        DenseI64ArrayAttr::get(
            &*context, llvm::to_vector_of<int64_t>(options.donatedArguments)));
  if (options.boundArguments)
    marks::bound.set(
        getFunction(),
        DenseI64ArrayAttr::get(
            &*context, llvm::to_vector_of<int64_t>(*options.boundArguments)));
  if (options.watchesRecurring)
    marks::recurring.set(getFunction());
  if (!estimates.empty())
    marks::estimates.set(getFunction(),
                         DenseI64ArrayAttr::get(&*context, estimates));
}

llvm::Error Compilation::specialize(ArrayRef<Type> argumentTypes) {
  if (llvm::Error error = runPasses([&](OpPassManager &pm) {
        pm.addPass(createSpecializeShapesPass(functionName, argumentTypes));
      }))
    return error;
  estimates.clear();
  resetAttributes();
  return llvm::Error::success();
}

void Compilation::generalize() {
  isGeneral = true;
  resetAttributes();
}

static bool hasUnboundedLoop(ModuleOp module) {
  WalkResult result = module.walk([](Operation *op) {
    auto counted = dyn_cast<scf::ForOp>(op);
    bool bounded = !marks::interruptible.get(op) ||
                   (counted && counted.getStaticTripCount());
    return bounded ? WalkResult::advance() : WalkResult::interrupt();
  });
  return result.wasInterrupted();
}

llvm::Error Compilation::chooseTarget() {
  if (llvm::Error error = getRunnableMachine(options.cpu).moveInto(host))
    return error;
  if (options.target != tensor_opt::Target::Cpu && options.lineTables)
    return fail("line tables are only for the target cpu");
  if (options.target != tensor_opt::Target::Cpu)
    return openGpuBackend(options.target).moveInto(backend);
  backend = createCpuBackend(CpuModel::of(*host));
  return llvm::Error::success();
}

/// A file that was tuned for some sizes has only kernels of those sizes, and
/// general code would silently do without it. Estimates ask for such code.
llvm::Error Compilation::checkSchedulesAreGeneral() {
  const ScheduleTable *table = options.scheduleTable.get();
  if (!isGeneral || !table || !options.optimize)
    return llvm::Error::success();
  tookGeneralSchedule = llvm::any_of(
      module->getOps<kernel::KernelOp>(), [&](kernel::KernelOp kernel) {
        return kernel.hasOpenSizes() && table->find(ScheduleTable::getKey(
                                            backend->getModelName(), kernel));
      });
  if (tookGeneralSchedule || !estimates.empty())
    return llvm::Error::success();
  return fail("{0} has no schedule for general code; give estimates to compile "
              "in general all the same",
              table->getPath());
}

/// What the pipeline has marked on the function called `name`.
static llvm::Error readEntry(ModuleOp module, StringRef name, bool isGeneral,
                             EntryPoint &entry) {
  entry.symbol = getEntrySymbol(name);
  Operation *function = module.lookupSymbol(entry.symbol);
  if (!function)
    return fail("internal error: the pipeline left no entry point");
  if (isGeneral) {
    IntegerAttr count = marks::sizeCount.get(function);
    if (!count)
      return fail("internal error: the pipeline left no function of the sizes");
    entry.sizeCount = count.getInt();
  } else {
    entry.arenaBytes = marks::arenaBytes.get(function).getInt();
    entry.scratchBytes = marks::scratchBytes.get(function).getInt();
  }
  if (DenseI64ArrayAttr donors = marks::donors.get(function))
    for (auto [result, argument] : llvm::enumerate(donors.asArrayRef()))
      if (argument >= 0)
        entry.donations.push_back({uint32_t(argument), uint32_t(result)});
  if (DenseI64ArrayAttr numbers = marks::packable.get(function))
    entry.packable = numbers.asArrayRef();
  if (DenseI64ArrayAttr bytes = marks::prepared.get(function))
    entry.prepared = bytes.asArrayRef();
  if (!entry.prepared.empty()) {
    Operation *once = module.lookupSymbol(entry.getPreparationSymbol());
    entry.preparationBytes = {marks::arenaBytes.get(once).getInt(),
                              marks::scratchBytes.get(once).getInt()};
  }
  return llvm::Error::success();
}

llvm::Expected<EntryPoint>
Compilation::lower(function_ref<bool(StringRef)> admitCallee,
                   function_ref<llvm::Error(StringRef)> addDevicePart) {
  DialectRegistry registry;
  backend->registerTranslations(registry);
  context->appendDialectRegistry(registry);
  if (llvm::Error error = runPasses([&](OpPassManager &pm) {
        addToptToLinalg(pm, *backend, options.getOptimization());
      }))
    return error;
  WalkResult callees = module->walk([&](kernel::LibraryCallOp call) {
    if (admitCallee(call.getCallee()))
      return WalkResult::advance();
    mlir::emitError(call.getLoc(), "there is no function '")
        << call.getCallee() << "' for this custom call; give it in the "
        << "option customCalls, or in C and Python custom_calls";
    return WalkResult::interrupt();
  });
  if (callees.wasInterrupted())
    return diagnostics.takeError();
  EntryPoint entry{.hasUnboundedLoop = hasUnboundedLoop(*module)};

  if (llvm::Error error = runPasses([&](OpPassManager &pm) {
        addLinalgToKernels(pm, *backend, options,
                           explainer ? explainer->createPass(options.profile)
                                     : nullptr);
      }))
    return error;
  if (llvm::Error error = checkSchedulesAreGeneral())
    return error;
  if (llvm::Error error = runPasses([&](OpPassManager &pm) {
        backend->addSchedules(pm, options.optimize);
        if (options.lineTables)
          pm.addPass(createAddLineTables());
        backend->addDeviceLowering(pm);
      }))
    return error;
  if (!backend->describeDevice().empty()) {
    TimingScope step = timer.nest("Generate the device's code");
    if (llvm::Error error = backend->compileForDevice(
            *module, options.verifyPasses, addDevicePart))
      return error;
    step.stop();
    if (llvm::Error error =
            runPasses([&](OpPassManager &pm) { backend->addHostLowering(pm); }))
      return error;
  }

  if (llvm::Error error = readEntry(*module, functionName, isGeneral, entry))
    return error;
  return entry;
}

llvm::Expected<ModuleOp> Compilation::formKernels() {
  if (llvm::Error error = chooseTarget())
    return error;
  if (llvm::Error error = runPasses([&](OpPassManager &pm) {
        addToptToLinalg(pm, *backend, options.getOptimization());
        addLinalgToKernels(pm, *backend, options);
      }))
    return error;
  return *module;
}

llvm::Expected<TranslatedFunction>
Compilation::translate(llvm::TargetMachine &machine,
                       llvm::LLVMContext &llvmContext) {
  backend = createCpuBackend(CpuModel::of(machine));
  TranslatedFunction result;
  auto leaveToLinker = [&](StringRef callee) {
    result.callees.insert(callee.str());
    return true;
  };
  if (llvm::Error error = lower(leaveToLinker, nullptr).moveInto(result.entry))
    return error;
  if (llvm::Error error =
          runPasses([&](OpPassManager &pm) { backend->addPipelineEnd(pm); }))
    return error;
  result.code = translateToLLVM(*module, llvmContext, machine, /*verify=*/true);
  if (!result.code)
    return diagnostics.takeError();
  return result;
}

BoundConstants Compilation::getFunctions() const {
  BoundConstants functions;
  for (const auto &[name, callee] : options.customCalls)
    functions[name] = {std::shared_ptr<void>(),
                       reinterpret_cast<void *>(callee)};
  if (!hostFunctions.empty())
    functions[kHostCallee] = {
        std::shared_ptr<void>(),
        reinterpret_cast<void *>(tensor_opt::runtime::callHost)};
  backend->bindFunctions(functions);
  return functions;
}

llvm::Expected<ObjectCode> Compilation::compile(ConstantPool &pool) {
  static constexpr StringLiteral builtIn[] = {
#define TOPT_LIBRARY_FUNCTION(name) #name,
#include "Runtime/Library/Functions.def"
  };
  auto canLink = [provided = getFunctions()](StringRef callee) {
    return provided.contains(callee) || llvm::is_contained(builtIn, callee);
  };
  ObjectCode code;
  auto addDevicePart = [&](StringRef bytes) -> llvm::Error {
    charge(bytes.size());
    if (code.deviceParts.emplace_back(
            pool.intern({bytes.data(), bytes.size()}, 1)))
      return llvm::Error::success();
    return fail(tensor_opt::Failure::Kind::OutOfMemory,
                "not enough memory for a constant of {0:N} bytes",
                bytes.size());
  };
  if (llvm::Error error = lower(canLink, addDevicePart).moveInto(code.entry))
    return error;

  llvm::Expected<int> threads =
      headroom.fitCodeGeneration(*module, options.threads);
  if (!threads)
    return threads.takeError();
  TimingScope step = timer.nest("Generate machine code");
  for (auto global : module->getOps<LLVM::GlobalOp>())
    if (auto value =
            dyn_cast_or_null<DenseElementsAttr>(global.getValueOrNull()))
      charge(value.getRawData().size());
  if (llvm::Error error = pool.extract(*module).moveInto(code.constants))
    return error;
  if (failed(compileForHost(*module, *host, *threads, options.verifyPasses,
                            code.objects)))
    return orStopped(diagnostics.takeError());
  if (llvm::Error error = orStopped())
    return error;
  return code;
}

std::string Compilation::describeSettings() const {
  return llvm::formatv(
      "{0} {1} {2} {3} {4} {5} {6} {7} {8} {9} {10}", getBuildIdentity(),
      options.optimize, options.structure, options.assumeFinite,
      host->getTargetTriple().str(), host->getTargetCPU(),
      host->getTargetFeatureString(),
      options.scheduleTable ? options.scheduleTable->getDigest() : "",
      llvm::make_range(estimates.begin(), estimates.end()), options.lineTables,
      backend->describeDevice());
}

llvm::Expected<ObjectCode> Compilation::findOrCompile(ConstantPool &pool) {
  if (explainer)
    return compile(pool);
  auto read = [&](StringRef bytes, StringRef key) {
    std::optional<ObjectCode> code = ObjectCode::read(bytes, key, pool);
    if (code && !backend->suits(code->getDeviceParts(pool)))
      code.reset();
    return code;
  };
  if (!options.storedCode.empty())
    if (auto stored = read(options.storedCode, describeSettings()))
      return std::move(*stored);
  if (options.cacheDir.empty())
    return compile(pool);

  // The key is the program as imported, and perhaps specialised, so it follows
  // the chosen function, the sizes and the registered handlers.
  TimingScope step = timer.nest("Read the cache");
  llvm::Expected<CacheEntry> entry =
      CacheEntry::find(options.cacheDir, *module, describeSettings());
  if (!entry)
    return entry.takeError();
  if (std::unique_ptr<llvm::MemoryBuffer> file = entry->read())
    if (auto found = read(file->getBuffer(), entry->getKey()))
      return std::move(*found);
  step.stop();

  llvm::Expected<ObjectCode> code = compile(pool);
  if (code)
    entry->write(
        [&](raw_ostream &os) { code->write(os, entry->getKey(), pool); });
  return code;
}

llvm::Expected<NativeFunction> Compilation::generateCode(ConstantPool &pool) {
  if (llvm::Error error = chooseTarget())
    return error;
  NativeFunction result;
  llvm::Expected<ObjectCode> code = findOrCompile(pool);
  if (!code)
    return code.takeError();
  result.entry = code->entry;
  for (const std::unique_ptr<llvm::MemoryBuffer> &object : code->objects)
    result.objectBytes += int64_t(object->getBufferSize());
  result.hostFunctions = hostFunctions;
  if (options.keepsCode && !explainer)
    result.store = [kept = std::make_shared<ObjectCode>(code->clone()),
                    key = describeSettings(),
                    &pool](raw_ostream &os) { kept->write(os, key, pool); };
  if (explainer)
    result.report = std::make_unique<tensor_opt::Report>(explainer->takeReport(
        code->entry.arenaBytes, code->entry.scratchBytes));

  TimingScope step = timer.nest("Link");
  if (llvm::Error error =
          backend->load(code->getDeviceParts(pool)).moveInto(result.gpu))
    return error;
  for (const auto &[name, address] : getFunctions())
    code->constants.try_emplace(name, address);
  if (llvm::Error error =
          LoadedCode::load(std::move(code->objects), std::move(code->constants),
                           code->entry.symbol, code->entry.getSizesSymbol(),
                           code->entry.getPreparationSymbol(),
                           options.lineTables)
              .moveInto(result.code))
    return error;
  return result;
}
