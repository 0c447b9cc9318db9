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
  void defineWorkspaceBytes();
  void defineResultSizes();

private:
  /// Starts a function that takes the open sizes and then `rest`. Gives the
  /// values of those.
  SmallVector<Value *> start(StringRef name, Type *result,
                             ArrayRef<Type *> rest);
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
};

} // namespace

SmallVector<Value *> Definer::start(StringRef name, Type *result,
                                    ArrayRef<Type *> rest) {
  size_t givenCount = countGivenSizes(signature);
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

void Definer::defineCall(Function &entry) {
  PointerType *pointer = b.getPtrTy();
  size_t count = signature.arguments.size() + signature.results.size();
  SmallVector<Type *> types(count + 1, pointer);
  if (computeSizes)
    types.push_back(sizeType);
  SmallVector<Value *> parameters = start(function.name, pointer, types);
  SmallVector<Value *> arrays(ArrayRef(parameters).take_front(count));
  Value *workspace = parameters[count];
  Value *buffers =
      b.CreateAlloca(ArrayType::get(pointer, count + (computeSizes ? 1 : 0)));

  // The sizes come first, since wrong ones leave a caller with no workspace.
  std::optional<SizeTable> sizes;
  if (computeSizes) {
    returnAnyMessage(sizes.emplace(b, function, *computeSizes).getRefusal());
    refuseIf(b.CreateICmpULT(parameters.back(), sizes->getWorkspaceBytes()),
             "the workspace is smaller than " +
                 function.getWorkspaceFunction() + " gives for these sizes");
    arrays.push_back(sizes->getAddress());
  }
  Value *misalignment = b.CreateAnd(b.CreatePtrToInt(workspace, b.getInt64Ty()),
                                    TOPT_WORKSPACE_ALIGNMENT - 1);
  refuseIf(
      b.CreateOr(b.CreateIsNull(workspace), b.CreateIsNotNull(misalignment)),
      "the workspace is null, or not aligned to " +
          Twine(int(TOPT_WORKSPACE_ALIGNMENT)) + " bytes");
  if (Function *checkCpu = defineCpuCheck(module, machine, function.name))
    returnAnyMessage(b.CreateCall(checkCpu));

  copyDonors(arrays, sizes);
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

void CFunction::define(Module &module, const TargetMachine &machine) const {
  Function *run = module.getFunction(entry.symbol);
  Function *computeSizes =
      entry.isGeneral() ? module.getFunction(entry.getSizesSymbol()) : nullptr;
  if (Function *loop = module.getFunction("topt_parallel_for");
      loop && !needsRuntime())
    defineSerialLoop(*loop);
  // With a dot in its name, none can be taken for a function of a library.
  for (GlobalObject &object : module.global_objects())
    if (!object.isDeclaration()) {
      object.setName(name + "." + toWord(object.getName()));
      if (!object.hasLocalLinkage())
        object.setLinkage(GlobalValue::InternalLinkage);
    }

  Definer definer(*this, module, machine, computeSizes);
  definer.defineCall(*run);
  if (!computeSizes)
    return;
  // It runs before the CPU has been checked.
  compileForAnyCpu(*computeSizes, machine);
  definer.defineWorkspaceBytes();
  definer.defineResultSizes();
}
