//===- Definition.cpp - The functions that a C program calls --------------===//

#include "AheadOfTime/CFunction.h"
#include "AheadOfTime/CpuCheck.h"
#include "AheadOfTime/Names.h"
#include "AheadOfTime/SizeTable.h"
#include "TensorOpt/Runtime/ABI.h"

using namespace llvm;
using namespace tensor_opt;

/// Gives `topt_parallel_for` a body that runs the tasks in turn, as worker 0.
static void defineSerialLoop(Function &function) {
  LLVMContext &context = function.getContext();
  auto *start = BasicBlock::Create(context, "", &function);
  auto *test = BasicBlock::Create(context, "", &function);
  auto *body = BasicBlock::Create(context, "", &function);
  auto *done = BasicBlock::Create(context, "", &function);
  IRBuilder<> b(start);
  b.CreateBr(test);

  b.SetInsertPoint(test);
  PHINode *task = b.CreatePHI(b.getInt64Ty(), 2);
  b.CreateCondBr(b.CreateICmpSLT(task, function.getArg(3)), body, done);

  b.SetInsertPoint(body);
  auto *taskType = FunctionType::get(
      b.getVoidTy(), {b.getPtrTy(), b.getInt64Ty(), b.getInt64Ty()}, false);
  b.CreateCall(taskType, function.getArg(1),
               {function.getArg(2), task, b.getInt64(0)});
  task->addIncoming(b.getInt64(0), start);
  task->addIncoming(b.CreateAdd(task, b.getInt64(1)), body);
  b.CreateBr(test);

  b.SetInsertPoint(done);
  b.CreateRetVoid();
}

static Constant *defineConstant(Module &module, Constant *value) {
  return new GlobalVariable(module, value->getType(), /*isConstant=*/true,
                            GlobalValue::PrivateLinkage, value);
}

namespace {

/// Emits the exported functions, one after another.
class Definer {
public:
  Definer(const CFunction &function, Module &module,
          const TargetMachine &machine, Function *computeSizes)
      : function(function), signature(function.signature), module(module),
        machine(machine), computeSizes(computeSizes), b(module.getContext()),
        sizeType(b.getIntPtrTy(module.getDataLayout())) {}

  void defineCall(Function &entry);
  /// `preparation` may be null.
  void defineBind(Function *preparation);
  void defineWorkspaceBytes();
  void defineResultSizes();

private:
  /// Starts a function that takes the open sizes and then `rest`. Gives the
  /// values of those.
  SmallVector<Value *> start(StringRef name, Type *result,
                             ArrayRef<Type *> rest, bool takesSizes = true);
  void checkAligned(Value *address, StringRef name);
  void checkCpu();
  /// The prepared buffers in `block`.
  SmallVector<Value *> findPrepared(Value *block);
  /// Calls `entry`, and ends the function. `buffers` has room for the `arrays`.
  void enter(Function &entry, Value *buffers, ArrayRef<Value *> arrays,
             Value *workspace);
  void returnIf(Value *condition, Value *result);
  void returnAnyMessage(Value *message) {
    returnIf(b.CreateIsNotNull(message), message);
  }
  void refuseIf(Value *condition, const Twine &reason) {
    returnIf(condition,
             b.CreateGlobalString((function.name + ": " + reason).str()));
  }
  void copyDonors(ArrayRef<Value *> arrays,
                  const std::optional<SizeTable> &sizes);

  const CFunction &function;
  const Signature &signature;
  Module &module;
  const TargetMachine &machine;
  /// Null unless the code is general.
  Function *computeSizes;
  IRBuilder<> b;
  Type *sizeType;
  std::optional<Function *> cpuCheck;
};

} // namespace

SmallVector<Value *> Definer::start(StringRef name, Type *result,
                                    ArrayRef<Type *> rest, bool takesSizes) {
  size_t givenCount = takesSizes ? countGivenSizes(signature) : 0;
  SmallVector<Type *> types(givenCount, b.getInt64Ty());
  append_range(types, rest);
  Function *defined =
      Function::Create(FunctionType::get(result, types, false),
                       GlobalValue::ExternalLinkage, name, module);
  defined->setDoesNotThrow();
  compileForAnyCpu(*defined, machine);
  b.SetInsertPoint(BasicBlock::Create(b.getContext(), "", defined));
  return to_vector_of<Value *>(
      make_pointer_range(drop_begin(defined->args(), givenCount)));
}

void Definer::returnIf(Value *condition, Value *result) {
  Function *parent = b.GetInsertBlock()->getParent();
  auto *leave = BasicBlock::Create(b.getContext(), "", parent);
  auto *goOn = BasicBlock::Create(b.getContext(), "", parent);
  b.CreateCondBr(condition, leave, goOn);
  b.SetInsertPoint(leave);
  b.CreateRet(result);
  b.SetInsertPoint(goOn);
}

void Definer::copyDonors(ArrayRef<Value *> arrays,
                         const std::optional<SizeTable> &sizes) {
  for (auto [donor, result] : function.resultsByDonor) {
    Value *from = arrays[donor];
    Value *to = arrays[signature.arguments.size() + result];
    Value *bytes = sizes ? sizes->getResultBytes(result)
                         : b.getInt64(*countBytes(signature.results[result]));
    b.CreateMemCpy(
        to, {}, from, {},
        b.CreateSelect(b.CreateICmpEQ(from, to), b.getInt64(0), bytes));
  }
}

void Definer::checkAligned(Value *address, StringRef name) {
  Value *misalignment = b.CreateAnd(b.CreatePtrToInt(address, b.getInt64Ty()),
                                    TOPT_WORKSPACE_ALIGNMENT - 1);
  refuseIf(b.CreateOr(b.CreateIsNull(address), b.CreateIsNotNull(misalignment)),
           name + " is null, or not aligned to " +
               Twine(int(TOPT_WORKSPACE_ALIGNMENT)) + " bytes");
}

void Definer::checkCpu() {
  if (!cpuCheck)
    cpuCheck = defineCpuCheck(module, machine, function.name);
  if (*cpuCheck)
    returnAnyMessage(b.CreateCall(*cpuCheck));
}

SmallVector<Value *> Definer::findPrepared(Value *block) {
  std::vector<int64_t> offsets = function.layOutBlock();
  return map_to_vector(drop_end(offsets), [&](int64_t offset) {
    return b.CreateConstGEP1_64(b.getInt8Ty(), block, offset);
  });
}

void Definer::enter(Function &entry, Value *buffers, ArrayRef<Value *> arrays,
                    Value *workspace) {
  PointerType *pointer = b.getPtrTy();
  for (auto [i, array] : enumerate(arrays))
    b.CreateStore(array, b.CreateConstGEP1_64(pointer, buffers, i));
  if (function.needsRuntime()) {
    FunctionCallee call = module.getOrInsertFunction(
        "topt_call", pointer, pointer, pointer, pointer, b.getInt32Ty());
    b.CreateRet(b.CreateCall(
        call, {&entry, buffers, workspace, b.getInt32(function.threads)}));
    return;
  }
  // A `ToptContext` that nothing ever stops.
  Constant *context =
      defineConstant(module, defineConstant(module, b.getInt32(0)));
  b.CreateCall(&entry, {context, buffers, workspace});
  b.CreateRet(ConstantPointerNull::get(pointer));
}

void Definer::defineCall(Function &entry) {
  PointerType *pointer = b.getPtrTy();
  ArrayRef<int> bound = function.bound;
  size_t all = signature.arguments.size() + signature.results.size();
  size_t count = all - bound.size() + !bound.empty();
  SmallVector<Type *> types(count + 1, pointer);
  if (computeSizes)
    types.push_back(sizeType);
  SmallVector<Value *> parameters = start(function.name, pointer, types);
  SmallVector<Value *> arrays(ArrayRef(parameters).take_front(count));
  Value *workspace = parameters[count];
  Value *buffers = b.CreateAlloca(ArrayType::get(
      pointer, all + function.entry.prepared.size() + (computeSizes ? 1 : 0)));

  // The sizes come first, since wrong ones leave a caller with no workspace.
  std::optional<SizeTable> sizes;
  if (computeSizes) {
    returnAnyMessage(sizes.emplace(b, function, *computeSizes).getRefusal());
    refuseIf(b.CreateICmpULT(parameters.back(), sizes->getWorkspaceBytes()),
             "the workspace is smaller than " +
                 function.getWorkspaceFunction() + " gives for these sizes");
    arrays.push_back(sizes->getAddress());
  }
  checkAligned(workspace, "the workspace");
  checkCpu();

  SmallVector<Value *> prepared;
  if (!bound.empty()) {
    Value *block = arrays.front();
    checkAligned(block, "the block of bound arguments");
    arrays.erase(arrays.begin());
    for (auto [i, number] : enumerate(bound))
      arrays.insert(
          arrays.begin() + number,
          b.CreateLoad(pointer, b.CreateConstGEP1_64(pointer, block, i)));
    prepared = findPrepared(block);
  }
  copyDonors(arrays, sizes);
  arrays.insert(arrays.begin() + signature.arguments.size(), prepared.begin(),
                prepared.end());
  enter(entry, buffers, arrays, workspace);
}

void Definer::defineBind(Function *preparation) {
  PointerType *pointer = b.getPtrTy();
  size_t count = function.bound.size();
  SmallVector<Value *> arrays =
      start(function.getBindFunction(), pointer,
            SmallVector<Type *>(count + 2, pointer), /*takesSizes=*/false);
  Value *workspace = arrays.pop_back_val(), *block = arrays.pop_back_val();
  Value *buffers = b.CreateAlloca(
      ArrayType::get(pointer, count + function.entry.prepared.size()));
  checkAligned(block, "the block of bound arguments");
  checkAligned(workspace, "the workspace");
  checkCpu();
  for (auto [i, array] : enumerate(arrays))
    b.CreateStore(array, b.CreateConstGEP1_64(pointer, block, i));
  if (!preparation)
    return (void)b.CreateRet(ConstantPointerNull::get(pointer));
  arrays.append(findPrepared(block));
  enter(*preparation, buffers, arrays, workspace);
}

void Definer::defineWorkspaceBytes() {
  start(function.getWorkspaceFunction(), sizeType, {});
  SizeTable sizes(b, function, *computeSizes);
  returnIf(b.CreateIsNotNull(sizes.getRefusal()),
           Constant::getNullValue(sizeType));
  b.CreateRet(sizes.getWorkspaceBytes());
}

void Definer::defineResultSizes() {
  PointerType *pointer = b.getPtrTy();
  auto open = filter_to_vector(seq(signature.results.size()), [&](size_t i) {
    return !isStatic(signature.results[i]);
  });
  SmallVector<Value *> lists = start(function.getResultsFunction(), pointer,
                                     SmallVector<Type *>(open.size(), pointer));
  SizeTable sizes(b, function, *computeSizes);
  returnAnyMessage(sizes.getRefusal());
  for (auto [result, list] : zip_equal(open, lists))
    for (size_t d : seq(signature.results[result].sizes.size()))
      b.CreateStore(sizes.getResultSize(result, d),
                    b.CreateConstGEP1_64(b.getInt64Ty(), list, d));
  b.CreateRet(ConstantPointerNull::get(pointer));
}

std::vector<int64_t> CFunction::layOutBlock() const {
  auto align = [](uint64_t bytes) {
    return int64_t(alignTo(bytes, uint64_t{TOPT_WORKSPACE_ALIGNMENT}));
  };
  std::vector<int64_t> offsets{align(bound.size() * sizeof(uint64_t))};
  for (int64_t bytes : entry.prepared)
    offsets.push_back(offsets.back() + align(bytes));
  return offsets;
}

void CFunction::define(Module &module, const TargetMachine &machine) const {
  Function *preparation = module.getFunction(entry.getPreparationSymbol());
  Function *run = module.getFunction(entry.symbol);
  Function *computeSizes =
      entry.isGeneral() ? module.getFunction(entry.getSizesSymbol()) : nullptr;
  if (Function *loop = module.getFunction("topt_parallel_for");
      loop && !needsRuntime())
    defineSerialLoop(*loop);
  if (Function *count = module.getFunction("topt_thread_count");
      count && !needsRuntime()) {
    IRBuilder<> b(BasicBlock::Create(module.getContext(), "", count));
    b.CreateRet(b.getInt64(1));
  }
  // With a dot in its name, none can be taken for a function of a library.
  for (GlobalObject &object : module.global_objects())
    if (!object.isDeclaration()) {
      object.setName(name + "." + toWord(object.getName()));
      if (!object.hasLocalLinkage())
        object.setLinkage(GlobalValue::InternalLinkage);
    }

  Definer definer(*this, module, machine, computeSizes);
  definer.defineCall(*run);
  if (!bound.empty())
    definer.defineBind(preparation);
  if (!computeSizes)
    return;
  // It runs before the CPU has been checked.
  compileForAnyCpu(*computeSizes, machine);
  definer.defineWorkspaceBytes();
  definer.defineResultSizes();
}
