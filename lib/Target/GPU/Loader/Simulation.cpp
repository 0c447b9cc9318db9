//===- Simulation.cpp - Kernels as code for the simulator -----------------===//
//
// The input is the very IR that LLVM would turn into PTX.
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Machines.h"
#include "Runtime/Gpu/Simulator/Simulator.h"
#include "Support/Failure.h"
#include "Support/Stop.h"
#include "Target/CPU/HostCode.h"
#include "Target/GPU/Loader/Kernels.h"
#include "Target/GPU/Model.h"

#include "llvm/Analysis/MemoryBuiltins.h"
#include "llvm/Analysis/MemoryLocation.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/ReplaceConstant.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace tensor_opt::runtime::simulator;
using mlir::topt::LoadedCode;
using tensor_opt::fail;
using tensor_opt::runtime::KernelImage;

static constexpr StringLiteral kTableSymbol = "topt_sim_list_threads";

static bool isShared(const Value *pointer) {
  return pointer->getType()->getPointerAddressSpace() ==
         NVPTXAS::ADDRESS_SPACE_SHARED;
}

namespace {

/// Rewrites one kernel to call the simulator's hooks.
class Instrumenter {
public:
  explicit Instrumenter(Function &kernel)
      : kernel(kernel), layout(kernel.getDataLayout()), b(kernel.getContext()) {
  }

  Expected<KernelImage> run();

private:
  void checkAccesses(Instruction &op);
  void checkAccess(Value *address, Value *bytes, Align alignment,
                   Access::Kind kind);
  std::optional<uint64_t> getBufferBytes(const Value *object);

  /// What takes the place of `op`, or null if the host can run it.
  Value *simulate(Instruction &op);
  Value *simulateShuffle(CallInst &call, Shuffle mode);
  Value *simulateMma(CallInst &call, Factor rows, Factor columns);
  Value *simulateMatrixLoad(CallInst &call, bool transposes);
  Value *simulateCopy(CallInst &call, unsigned bytes);
  /// Memory in which a hook finds and leaves words.
  Value *allocateWords(unsigned count);
  /// The result of `call`, from the `words` that start at `first`.
  Value *loadResults(CallInst &call, Value *words, unsigned first);

  /// Returns the bytes in use.
  int64_t placeSharedMemory();

  Value *callHook(StringRef name, Type *result, ArrayRef<Value *> arguments) {
    auto types = map_to_vector(arguments, std::mem_fn(&Value::getType));
    return b.CreateCall(kernel.getParent()->getOrInsertFunction(
                            name, FunctionType::get(result, types, false)),
                        arguments);
  }
  Value *takeSite() { return b.getInt32(sites++); }

  Function &kernel;
  const DataLayout &layout;
  IRBuilder<> b;
  uint32_t sites = 0;
  bool hasUnknownBuffer = false;
};

} // namespace

std::optional<uint64_t> Instrumenter::getBufferBytes(const Value *object) {
  if (const auto *argument = dyn_cast<Argument>(object))
    return argument->getDereferenceableBytes();
  if (const auto *global = dyn_cast<GlobalVariable>(object))
    return layout.getTypeAllocSize(global->getValueType());
  if (const auto *alloca = dyn_cast<AllocaInst>(object))
    if (alloca->isStaticAlloca())
      return alloca->getAllocationSize(layout)->getFixedValue();
  return std::nullopt;
}

/// An access must stay in the buffer that its address was derived from. If that
/// depends on the path taken, any of the candidates will do.
void Instrumenter::checkAccess(Value *address, Value *bytes, Align alignment,
                               Access::Kind kind) {
  SmallVector<const Value *> objects;
  getUnderlyingObjects(address, objects, /*LI=*/nullptr, /*MaxLookup=*/0);
  uint32_t site = sites++;
  address = b.CreateAddrSpaceCast(address, b.getPtrTy());
  std::array<Value *, 3> chosen{};
  for (const Value *object : objects) {
    std::optional<uint64_t> size = getBufferBytes(object);
    if (!size) {
      hasUnknownBuffer |= !isa<UndefValue>(object);
      continue;
    }
    Space space = isa<Argument>(object) ? Space::Global
                  : isShared(object)    ? Space::Shared
                                        : Space::Local;
    Access access{site, uint16_t(std::min<uint64_t>(alignment.value(), 16)),
                  space, kind};
    Value *buffer =
        b.CreateAddrSpaceCast(const_cast<Value *>(object), b.getPtrTy());
    Value *limit = b.getInt64(*size);
    if (const auto *argument = dyn_cast<Argument>(object))
      if (std::string name = mlir::topt::getBytesAttrName(argument->getArgNo());
          kernel.hasFnAttribute(name))
        limit = kernel.getArg(kernel.getFnAttributeAsParsedInteger(name));
    std::array<Value *, 3> candidate{buffer, limit,
                                     b.getInt64(bit_cast<uint64_t>(access))};
    if (!chosen[0]) {
      chosen = candidate;
      continue;
    }
    Value *isInside = b.CreateICmpULT(
        b.CreatePtrDiff(b.getInt8Ty(), address, buffer), candidate[1]);
    for (auto [old, fresh] : zip(chosen, candidate))
      old = b.CreateSelect(isInside, fresh, old);
  }
  if (chosen[0])
    callHook(hooks::kAccess, b.getVoidTy(),
             {address, b.CreateZExt(bytes, b.getInt64Ty()), chosen[0],
              chosen[1], chosen[2]});
}

void Instrumenter::checkAccesses(Instruction &op) {
  if (auto *bulk = dyn_cast<MemIntrinsic>(&op)) {
    if (auto *copy = dyn_cast<MemTransferInst>(bulk))
      checkAccess(copy->getRawSource(), copy->getLength(),
                  copy->getSourceAlign().valueOrOne(), Access::Read);
    checkAccess(bulk->getRawDest(), bulk->getLength(),
                bulk->getDestAlign().valueOrOne(), Access::Write);
  } else if (auto place = MemoryLocation::getOrNone(&op)) {
    uint64_t bytes = place->Size.getValue();
    checkAccess(const_cast<Value *>(place->Ptr), b.getInt64(bytes),
                isa<LoadInst, StoreInst>(op) ? getLoadStoreAlignment(&op)
                                             : Align(bytes),
                op.isAtomic()       ? Access::Update
                : isa<LoadInst>(op) ? Access::Read
                                    : Access::Write);
  }
}

Value *Instrumenter::simulateShuffle(CallInst &call, Shuffle mode) {
  SmallVector<Value *> arguments{takeSite(), b.getInt32(uint32_t(mode))};
  append_range(arguments, call.args());
  Value *both = callHook(hooks::kShuffle, b.getInt64Ty(), arguments);
  Value *value = b.CreateTrunc(both, b.getInt32Ty());
  if (!call.getType()->isStructTy())
    return value;
  Value *isValid = b.CreateIsNotNull(b.CreateLShr(both, 32));
  return b.CreateInsertValue(
      b.CreateInsertValue(PoisonValue::get(call.getType()), value, 0), isValid,
      1);
}

Value *Instrumenter::allocateWords(unsigned count) {
  return IRBuilder<>(&kernel.front().front())
      .CreateAlloca(ArrayType::get(b.getInt32Ty(), count));
}

Value *Instrumenter::loadResults(CallInst &call, Value *words, unsigned first) {
  return b.CreateLoad(call.getType(),
                      b.CreateConstGEP1_32(b.getInt32Ty(), words, first));
}

Value *Instrumenter::simulateMma(CallInst &call, Factor rows, Factor columns) {
  constexpr unsigned kSums = 4;
  Value *words = allocateWords(call.arg_size());
  for (unsigned i : seq(call.arg_size()))
    b.CreateStore(call.getArgOperand(i),
                  b.CreateConstGEP1_32(b.getInt32Ty(), words, i));
  callHook(hooks::kMma, b.getVoidTy(),
           {takeSite(), b.getInt32(uint32_t(rows)),
            b.getInt32(uint32_t(columns)), words});
  return loadResults(call, words, call.arg_size() - kSums);
}

Value *Instrumenter::simulateMatrixLoad(CallInst &call, bool transposes) {
  Value *row = call.getArgOperand(0), *words = allocateWords(4);
  checkAccess(row, b.getInt64(16), Align(16), Access::Read);
  callHook(hooks::kLoadMatrices, b.getVoidTy(),
           {takeSite(), b.getInt32(transposes),
            b.CreateAddrSpaceCast(row, b.getPtrTy()), words});
  return loadResults(call, words, 0);
}

Value *Instrumenter::simulateCopy(CallInst &call, unsigned bytes) {
  Value *to = call.getArgOperand(0), *from = call.getArgOperand(1);
  checkAccess(from, b.getInt64(bytes), Align(bytes), Access::Read);
  checkAccess(to, b.getInt64(bytes), Align(bytes), Access::Write);
  return callHook(hooks::kStartCopy, b.getVoidTy(),
                  {b.CreateAddrSpaceCast(to, b.getPtrTy()),
                   b.CreateAddrSpaceCast(from, b.getPtrTy()),
                   b.getInt32(bytes)});
}

Value *Instrumenter::simulate(Instruction &op) {
  Type *type = op.getType();
  if (op.isAtomic())
    setAtomicSyncScopeID(&op, SyncScope::System);
  if (auto *update = dyn_cast<AtomicRMWInst>(&op))
    if (update->getOperation() == AtomicRMWInst::FAdd && type->isFloatTy() &&
        !isShared(update->getPointerOperand()))
      return callHook(hooks::kAtomicAdd, type,
                      {update->getPointerOperand(), update->getValOperand()});

  auto *call = dyn_cast<IntrinsicInst>(&op);
  auto read = [&](Register which) {
    return callHook(hooks::kRead, type, b.getInt32(uint32_t(which)));
  };
  using namespace Intrinsic;
  switch (call ? call->getIntrinsicID() : not_intrinsic) {
  case nvvm_read_ptx_sreg_tid_x:
    return read(Register::Thread);
  case nvvm_read_ptx_sreg_ctaid_x:
    return read(Register::Block);
  case nvvm_read_ptx_sreg_ntid_x:
    return read(Register::Threads);
  case nvvm_read_ptx_sreg_nctaid_x:
    return read(Register::Blocks);
  case nvvm_barrier_cta_sync_aligned_all:
    return callHook(hooks::kBarrier, type, takeSite());
  case nvvm_shfl_sync_up_i32:
  case nvvm_shfl_sync_up_i32p:
    return simulateShuffle(*call, Shuffle::Up);
  case nvvm_shfl_sync_down_i32:
  case nvvm_shfl_sync_down_i32p:
    return simulateShuffle(*call, Shuffle::Down);
  case nvvm_shfl_sync_bfly_i32:
  case nvvm_shfl_sync_bfly_i32p:
    return simulateShuffle(*call, Shuffle::Butterfly);
  case nvvm_shfl_sync_idx_i32:
  case nvvm_shfl_sync_idx_i32p:
    return simulateShuffle(*call, Shuffle::Index);
  case nvvm_mma_m16n8k16_row_col_f32_f32:
    return simulateMma(*call, Factor::F16, Factor::F16);
  case nvvm_mma_m16n8k16_row_col_bf16:
    return simulateMma(*call, Factor::BF16, Factor::BF16);
  case nvvm_mma_m16n8k32_row_col_s8:
    return simulateMma(*call, Factor::S8, Factor::S8);
  case nvvm_mma_m16n8k32_row_col_s8_u8:
    return simulateMma(*call, Factor::S8, Factor::U8);
  case nvvm_mma_m16n8k32_row_col_u8_s8:
    return simulateMma(*call, Factor::U8, Factor::S8);
  case nvvm_mma_m16n8k32_row_col_u8:
    return simulateMma(*call, Factor::U8, Factor::U8);
  case nvvm_ldmatrix_sync_aligned_m8n8_x4_b16:
    return simulateMatrixLoad(*call, /*transposes=*/false);
  case nvvm_ldmatrix_sync_aligned_m8n8_x4_trans_b16:
    return simulateMatrixLoad(*call, /*transposes=*/true);
  case nvvm_cp_async_ca_shared_global_4:
    return simulateCopy(*call, 4);
  case nvvm_cp_async_ca_shared_global_8:
    return simulateCopy(*call, 8);
  case nvvm_cp_async_cg_shared_global_16:
    return simulateCopy(*call, 16);
  // Each wait is for all the groups.
  case nvvm_cp_async_commit_group:
    return b.CreateIntrinsic(donothing, {});
  case nvvm_cp_async_wait_group:
    return cast<Constant>(call->getArgOperand(0))->isNullValue()
               ? callHook(hooks::kFinishCopies, type, {})
               : nullptr;
  default:
    return nullptr;
  }
}

int64_t Instrumenter::placeSharedMemory() {
  DenseMap<Value *, Value *> addresses;
  uint64_t bytes = 0;
  b.SetInsertPoint(kernel.front().getFirstNonPHIOrDbgOrAlloca());
  Value *shared = callHook(hooks::kShared, b.getPtrTy(), {});
  for (Instruction &op : instructions(kernel))
    for (Use &use : op.operands()) {
      auto *global = dyn_cast<GlobalVariable>(use);
      if (!global || !isShared(global))
        continue;
      Value *&address = addresses[global];
      if (!address) {
        bytes = alignTo(bytes, layout.getPreferredAlign(global));
        address = b.CreateAddrSpaceCast(
            b.CreatePtrAdd(shared, b.getInt64(bytes)), global->getType());
        bytes += *getBufferBytes(global);
      }
      use.set(address);
    }
  return int64_t(bytes);
}

Expected<KernelImage> Instrumenter::run() {
  KernelImage image{kernel.getName().str()};
  image.maxThreads = INT32_MAX;
  kernel.getFnAttribute("nvvm.maxntid")
      .getValueAsString()
      .consumeInteger(10, image.maxThreads);
  for (Argument &argument : kernel.args()) {
    uint64_t bytes = layout.getTypeAllocSize(argument.getType());
    image.parameterBytes =
        int64_t(alignTo(image.parameterBytes, bytes) + bytes);
  }

  for (Instruction *op : to_vector(make_pointer_range(instructions(kernel)))) {
    if (isa<AllocaInst>(op))
      image.localBytes += int64_t(getBufferBytes(op).value_or(0));
    b.SetInsertPoint(op);
    checkAccesses(*op);
    if (Value *replacement = simulate(*op)) {
      op->replaceAllUsesWith(replacement);
      op->eraseFromParent();
    } else if (auto *call = dyn_cast<IntrinsicInst>(op);
               call && call->getCalledFunction()->isTargetIntrinsic()) {
      return fail("internal error: the simulator has no {0}",
                  call->getCalledFunction()->getName());
    }
  }
  if (hasUnknownBuffer)
    return fail("internal error: the simulator cannot tell which buffer an "
                "access of {0} is in",
                image.name);

  SmallVector<Constant *> globals(
      make_pointer_range(kernel.getParent()->globals()));
  convertUsersOfConstantsToInstructions(globals, &kernel);
  image.sharedBytes = placeSharedMemory();
  return image;
}

/// Makes `kernel` a function of the host, behind one that unpacks a launch's
/// arguments. What LLVM inferred about it does not hold for the hooks.
static Function *createThread(Function &kernel) {
  kernel.setAttributes({});
  kernel.setCallingConv(CallingConv::C);
  kernel.setLinkage(GlobalValue::InternalLinkage);
  kernel.addFnAttr(Attribute::AlwaysInline);

  IRBuilder<> b(kernel.getContext());
  Function *thread =
      Function::Create(FunctionType::get(b.getVoidTy(), b.getPtrTy(), false),
                       GlobalValue::InternalLinkage,
                       kernel.getName() + "_thread", kernel.getParent());
  thread->setDoesNotThrow();
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", thread));
  SmallVector<Value *> arguments;
  for (Argument &argument : kernel.args()) {
    Value *slot = b.CreateConstGEP1_32(b.getPtrTy(), thread->getArg(0),
                                       argument.getArgNo());
    arguments.push_back(
        b.CreateLoad(argument.getType(), b.CreateLoad(b.getPtrTy(), slot)));
  }
  b.CreateCall(&kernel, arguments);
  b.CreateRetVoid();
  return thread;
}

/// LLVM's x86 back end takes the sign bit of a bfloat for 0 where the value is
/// used both as a number and as bits, unless the bits come through memory.
static void readBFloatBitsFromMemory(Function &function) {
  for (Instruction &cast : make_early_inc_range(instructions(function))) {
    if (!isa<BitCastInst>(cast) ||
        !cast.getOperand(0)->getType()->getScalarType()->isBFloatTy())
      continue;
    IRBuilder<> b(&function.front().front());
    Value *slot = b.CreateAlloca(cast.getType());
    b.SetInsertPoint(&cast);
    b.CreateStore(cast.getOperand(0), slot, /*isVolatile=*/true);
    cast.replaceAllUsesWith(
        b.CreateLoad(cast.getType(), slot, /*isVolatile=*/true));
    cast.eraseFromParent();
  }
}

/// LLVM would round to bf16 with an instruction of x86 that flushes
/// subnormals, which a GPU keeps.
static void avoidFlushingInstructions(Module &module,
                                      const TargetMachine &host) {
  if (!host.getTargetTriple().isX86())
    return;
  std::string features =
      (host.getTargetFeatureString() + ",-avx512bf16,-avxneconvert").str();
  for (Function &function : module)
    if (!function.isDeclaration())
      function.addFnAttr("target-features", features);
}

Error mlir::topt::compileForSimulator(llvm::Module &module,
                                      tensor_opt::runtime::Image &image) {
  // A `ToptEntry` that stores each kernel's `thread` in its second argument.
  IRBuilder<> b(module.getContext());
  llvm::Type *pointer = b.getPtrTy();
  Function *table =
      Function::Create(llvm::FunctionType::get(
                           b.getVoidTy(), {pointer, pointer, pointer}, false),
                       GlobalValue::ExternalLinkage, kTableSymbol, module);
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", table));
  for (auto [position, kernel] : enumerate(getKernels(module))) {
    if (Error error =
            Instrumenter(*kernel).run().moveInto(image.kernels.emplace_back()))
      return error;
    readBFloatBitsFromMemory(*kernel);
    b.CreateStore(createThread(*kernel),
                  b.CreateConstGEP1_64(pointer, table->getArg(1), position));
  }
  b.CreateRetVoid();

  for (Function *callee : getLibdeviceCallees(module))
    callee->setName(callee->getName().drop_front(strlen("__nv_")).str());
  for (GlobalVariable &global : make_early_inc_range(module.globals()))
    if (global.removeDeadConstantUsers(); global.use_empty())
      global.eraseFromParent();

  module.setTargetTriple(getHostMachine().getTargetTriple());
  module.setDataLayout(getHostMachine().createDataLayout());
  avoidFlushingInstructions(module, getHostMachine());
  std::unique_ptr<MemoryBuffer> object = compileForHost(module);
  if (Error error = orStopped())
    return error;
  image.code = object->getBuffer();
  return Error::success();
}

Expected<std::unique_ptr<LoadedCode>>
mlir::topt::linkForSimulator(tensor_opt::runtime::Image &image) {
  Objects objects;
  objects.push_back(MemoryBuffer::getMemBufferCopy(image.code));
  BoundConstants symbols;
  bindSymbols(hooks::getSymbols(), symbols);
  auto code =
      LoadedCode::load(std::move(objects), std::move(symbols), kTableSymbol);
  if (!code)
    return code;

  std::vector<void *> addresses(image.kernels.size());
  (*code)->getEntry()(nullptr, addresses.data(), nullptr);
  for (auto [kernel, address] : zip(image.kernels, addresses))
    kernel.thread = reinterpret_cast<decltype(kernel.thread)>(address);
  return code;
}
