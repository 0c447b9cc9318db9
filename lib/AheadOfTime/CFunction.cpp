//===- CFunction.cpp - What a C program sees of a compiled one ------------===//

#include "AheadOfTime/CFunction.h"

#include "AheadOfTime/CpuCheck.h"
#include "Runtime/Symbols.h"
#include "TensorOpt/Runtime/ABI.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace tensor_opt;

//===----------------------------------------------------------------------===//
// Names
//===----------------------------------------------------------------------===//

static bool isWordCharacter(char c) { return isAlnum(c) || c == '_'; }

/// The only form in which text from the input reaches a header or a symbol.
static std::string toWord(StringRef text) {
  std::string word = text.str();
  std::ranges::replace_if(word, std::not_fn(isWordCharacter), '_');
  return word;
}

bool tensor_opt::isCIdentifier(StringRef name) {
  return !name.empty() && !isDigit(name[0]) && all_of(name, isWordCharacter);
}

/// Of C and C++, with what their compilers predefine.
static constexpr StringLiteral kKeywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch "
    "char class co_await co_return co_yield compl concept const const_cast "
    "consteval constexpr constinit continue decltype default delete do double "
    "dynamic_cast else enum explicit export extern false float for friend goto "
    "if inline int linux long main mutable namespace new noexcept not not_eq "
    "nullptr operator or or_eq private protected public register "
    "reinterpret_cast requires restrict return short signed sizeof static "
    "static_assert static_cast std struct switch template this thread_local "
    "throw true try typedef typeid typename typeof typeof_unqual union unix "
    "unsigned using virtual void volatile while xor xor_eq";

Error tensor_opt::checkEntryName(StringRef name) {
  auto refuse = [&](StringRef reason) {
    return fail("--entry-name cannot be '{0}', which is {1}", name, reason);
  };
  if (!isCIdentifier(name))
    return refuse("not a C identifier");
  if (is_contained(split(kKeywords, ' '), name) || name.starts_with("_") ||
      name.ends_with("_t"))
    return refuse("reserved in C or C++");
  if (name.starts_with("topt_"))
    return refuse("reserved for the runtime");
  if (runtime::findSymbol(name.str()))
    return refuse("a name in the C library");
  return Error::success();
}

std::string tensor_opt::suggestEntryName(StringRef path) {
  std::string stem = toWord(sys::path::stem(path));
  if (path != "<stdin>")
    for (std::string name : {stem, "model_" + stem})
      if (!errorToBool(checkEntryName(name)))
        return name;
  return "model";
}

//===----------------------------------------------------------------------===//
// The definition
//===----------------------------------------------------------------------===//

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

void CFunction::define(Module &module, Function &entry,
                       const TargetMachine &machine) const {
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

  IRBuilder<> b(module.getContext());
  PointerType *pointer = b.getPtrTy();
  size_t count = signature.arguments.size() + signature.results.size();
  Function *function = Function::Create(
      FunctionType::get(pointer, SmallVector<Type *>(count + 1, pointer),
                        false),
      GlobalValue::ExternalLinkage, name, module);
  function->setDoesNotThrow();
  compileForAnyCpu(*function, machine);
  auto *start = BasicBlock::Create(b.getContext(), "", function);
  auto *refuse = BasicBlock::Create(b.getContext(), "", function);
  auto *run = BasicBlock::Create(b.getContext(), "", function);

  b.SetInsertPoint(start);
  Value *buffers = b.CreateAlloca(ArrayType::get(pointer, count));
  Value *workspace = function->getArg(count);
  Value *misalignment = b.CreateAnd(b.CreatePtrToInt(workspace, b.getInt64Ty()),
                                    TOPT_WORKSPACE_ALIGNMENT - 1);
  b.CreateCondBr(
      b.CreateOr(b.CreateIsNull(workspace), b.CreateIsNotNull(misalignment)),
      refuse, run);

  b.SetInsertPoint(refuse);
  b.CreateRet(b.CreateGlobalString(
      formatv("{0}: the workspace is null, or not aligned to {1} bytes", name,
              int(TOPT_WORKSPACE_ALIGNMENT))
          .str()));

  b.SetInsertPoint(run);
  if (Function *checkCpu = defineCpuCheck(module, machine, name)) {
    auto *unfit = BasicBlock::Create(b.getContext(), "", function);
    auto *fit = BasicBlock::Create(b.getContext(), "", function);
    Value *message = b.CreateCall(checkCpu);
    b.CreateCondBr(b.CreateIsNull(message), fit, unfit);
    b.SetInsertPoint(unfit);
    b.CreateRet(message);
    b.SetInsertPoint(fit);
  }
  for (auto [donor, result] : resultsByDonor) {
    Value *from = function->getArg(donor);
    Value *to = function->getArg(signature.arguments.size() + result);
    Value *bytes = b.getInt64(*countBytes(signature.arguments[donor]));
    b.CreateMemCpy(
        to, {}, from, {},
        b.CreateSelect(b.CreateICmpEQ(from, to), b.getInt64(0), bytes));
  }
  for (size_t i : seq(count))
    b.CreateStore(function->getArg(i),
                  b.CreateConstGEP1_64(pointer, buffers, i));
  if (needsRuntime()) {
    FunctionCallee call = module.getOrInsertFunction(
        "topt_call", pointer, pointer, pointer, pointer, b.getInt32Ty());
    b.CreateRet(
        b.CreateCall(call, {&entry, buffers, workspace, b.getInt32(threads)}));
    return;
  }
  // A `ToptContext` that nothing ever stops.
  Constant *context =
      defineConstant(module, defineConstant(module, b.getInt32(0)));
  b.CreateCall(&entry, {context, buffers, workspace});
  b.CreateRet(ConstantPointerNull::get(pointer));
}

//===----------------------------------------------------------------------===//
// The header
//===----------------------------------------------------------------------===//

/// A float below 32 bits or an integer below 8 is its bits, and a complex
/// number two reals.
static std::string getCType(const ElementInfo &type) {
  size_t bits = 8 * type.getPartBytes();
  if (type.kind == ElementKind::Bool)
    return "bool";
  if (type.isInexact() && bits > 16)
    return bits == 32 ? "float" : "double";
  return formatv(
      "{0}int{1}_t",
      type.kind == ElementKind::Signed && !type.isSubByte() ? "" : "u", bits);
}

static void writeShape(raw_ostream &os, const Twine &prefix,
                       const Shape &shape) {
  os << "\n/* " << shape.str() << " */\n";
  os << "#define " << prefix << "_RANK " << shape.sizes.size() << '\n';
  for (auto [d, size] : enumerate(shape.sizes))
    os << "#define " << prefix << "_DIM" << d << ' ' << size << '\n';
  os << "#define " << prefix << "_ELEMENTS " << countElements(shape) << '\n';
  os << "#define " << prefix << "_BYTES " << *countBytes(shape) << '\n';
}

static constexpr char kHeaderStart[] =
    R"(/* Generated by tensor-opt from the function @{1}, for {2} on {3}.
 * Link with: {4}
 */

#ifndef {0}_MODEL_H
#define {0}_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#define {0}_THREADS {5}
#define {0}_WORKSPACE_BYTES {6}
#define {0}_WORKSPACE_ALIGNMENT {7}
)";

static constexpr char kHeaderEnd[] = R"(
#ifdef __cplusplus
extern "C"
#endif
/* Returns null, or else why it failed. Arrays are dense and row-major, and a
 * result overlaps no other array, unless it is its donor. Calls that run at the
 * same time each need a workspace of their own. */
const char *{0}({1}
    void *workspace);

#endif
)";

void CFunction::writeHeader(raw_ostream &os,
                            const TargetMachine &machine) const {
  std::string macro = StringRef(name).upper();
  std::string libraries = needsRuntime() ? "-lTensorOptRuntime " : "";
  libraries += callees.empty()
                   ? "-lm"
                   : "-lstdc++ -lm\n * It calls: " + join(callees, ", ");
  os << formatv(kHeaderStart, macro, toWord(signature.name),
                toWord(machine.getTargetCPU()),
                machine.getTargetTriple().getArchName(), libraries, threads,
                workspaceBytes, int(TOPT_WORKSPACE_ALIGNMENT));

  std::string parameters;
  auto declare = [&](ArrayRef<Shape> shapes, StringRef qualifier,
                     StringRef role) {
    for (auto [i, shape] : enumerate(shapes)) {
      writeShape(os, macro + "_" + role.upper() + Twine(i), shape);
      parameters += formatv("\n    {0}{1} *{2}{3},", qualifier,
                            getCType(infoOf(shape)), role, i);
    }
  };
  declare(signature.arguments, "const ", "arg");
  declare(signature.results, "", "result");
  if (!resultsByDonor.empty())
    os << "\n/* Pass one array as both, and it is updated in place. */\n";
  for (auto [donor, result] : resultsByDonor)
    os << formatv("#define {0}_RESULT{1}_DONOR {2}\n", macro, result, donor);
  os << formatv(kHeaderEnd, name, parameters);
}
