//===- CpuCheck.cpp - Code that asks whether a CPU can run the rest -------===//
//
// The tables hold the extensions that LLVM selects instructions from by itself.
// To ask for the others, such as those for random numbers, would turn away CPUs
// that run the code.
//
//===----------------------------------------------------------------------===//

#include "AheadOfTime/CpuCheck.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/TargetSelect.h"

#include <map>

using namespace llvm;

namespace {

/// One of LLVM's features, and whether the CPU that runs the code has it.
struct Need {
  StringRef feature;
  Value *isMet;
};

enum Register : uint8_t { Eax, Ebx, Ecx, Edx };

/// The bits of XCR0 by which the operating system says that it saves registers.
enum State : uint32_t { Legacy = 0, Ymm = 0x6, Zmm = 0xe6, Apx = 1U << 19 };

struct X86Feature {
  StringLiteral name;
  uint32_t leaf, subleaf;
  Register word;
  unsigned bit;
  State state = Legacy;
};

struct AArch64Feature {
  StringLiteral name;
  unsigned auxiliaryEntry, bit;
};

} // namespace

constexpr uint32_t kExtended = 0x80000000, kAvx10Leaf = 0x24;

/// Of those that are missing, the message names the first.
static constexpr X86Feature kX86Features[] = {
    {"sse3", 1, 0, Ecx, 0},
    {"ssse3", 1, 0, Ecx, 9},
    {"sse4.1", 1, 0, Ecx, 19},
    {"sse4.2", 1, 0, Ecx, 20},
    {"avx", 1, 0, Ecx, 28, Ymm},
    {"avx2", 7, 0, Ebx, 5, Ymm},
    {"fma", 1, 0, Ecx, 12, Ymm},
    {"f16c", 1, 0, Ecx, 29, Ymm},
    {"avx512f", 7, 0, Ebx, 16, Zmm},
    {"avx512dq", 7, 0, Ebx, 17, Zmm},
    {"avx512ifma", 7, 0, Ebx, 21, Zmm},
    {"avx512cd", 7, 0, Ebx, 28, Zmm},
    {"avx512bw", 7, 0, Ebx, 30, Zmm},
    {"avx512vl", 7, 0, Ebx, 31, Zmm},
    {"avx512vbmi", 7, 0, Ecx, 1, Zmm},
    {"avx512vbmi2", 7, 0, Ecx, 6, Zmm},
    {"avx512vnni", 7, 0, Ecx, 11, Zmm},
    {"avx512bitalg", 7, 0, Ecx, 12, Zmm},
    {"avx512vpopcntdq", 7, 0, Ecx, 14, Zmm},
    {"avx512fp16", 7, 0, Edx, 23, Zmm},
    {"avx512bf16", 7, 1, Eax, 5, Zmm},
    {"avx10.2", 7, 1, Edx, 19, Zmm},
    {"avxvnni", 7, 1, Eax, 4, Ymm},
    {"avxifma", 7, 1, Eax, 23, Ymm},
    {"avxvnniint8", 7, 1, Edx, 4, Ymm},
    {"avxneconvert", 7, 1, Edx, 5, Ymm},
    {"avxvnniint16", 7, 1, Edx, 10, Ymm},
    {"egpr", 7, 1, Edx, 21, Apx},
    {"cx16", 1, 0, Ecx, 13},
    {"movbe", 1, 0, Ecx, 22},
    {"popcnt", 1, 0, Ecx, 23},
    {"bmi", 7, 0, Ebx, 3},
    {"bmi2", 7, 0, Ebx, 8},
    {"gfni", 7, 0, Ecx, 8},
    {"sahf", kExtended + 1, 0, Ecx, 0},
    {"lzcnt", kExtended + 1, 0, Ecx, 5},
    {"sse4a", kExtended + 1, 0, Ecx, 6},
    {"xop", kExtended + 1, 0, Ecx, 11, Ymm},
    {"fma4", kExtended + 1, 0, Ecx, 16, Ymm},
    {"tbm", kExtended + 1, 0, Ecx, 21}};

/// Linux's AT_HWCAP and AT_HWCAP2, which show only what the kernel supports.
constexpr unsigned kHwcap = 16, kHwcap2 = 26;

static constexpr AArch64Feature kAArch64Features[] = {
    {"sve", kHwcap, 22},         {"sve2", kHwcap2, 1},
    {"lse", kHwcap, 8},          {"fullfp16", kHwcap, 10},
    {"rdm", kHwcap, 12},         {"complxnum", kHwcap, 14},
    {"rcpc", kHwcap, 15},        {"sha3", kHwcap, 17},
    {"dotprod", kHwcap, 20},     {"fp16fml", kHwcap, 23},
    {"rcpc-immo", kHwcap, 26},   {"flagm", kHwcap, 27},
    {"cmpbr", kHwcap, 33},       {"fprcvt", kHwcap, 34},
    {"sve-bitperm", kHwcap2, 4}, {"fptoint", kHwcap2, 8},
    {"i8mm", kHwcap2, 13},       {"bf16", kHwcap2, 14},
    {"cssc", kHwcap2, 34},       {"sve2p1", kHwcap2, 36},
    {"mops", kHwcap2, 43},       {"hbc", kHwcap2, 44},
    {"sve-b16b16", kHwcap2, 45}, {"rcpc3", kHwcap2, 46},
    {"lut", kHwcap2, 49},        {"faminmax", kHwcap2, 50}};

static bool uses(const TargetMachine &machine, StringRef feature) {
  return machine.getMCSubtargetInfo()->checkFeatures(("+" + feature).str());
}

static Value *hasAll(IRBuilder<> &b, Value *word, uint64_t bits) {
  Value *mask = ConstantInt::get(word->getType(), bits);
  return b.CreateICmpEQ(b.CreateAnd(word, mask), mask);
}

namespace {
/// Emits each `cpuid` once: in a virtual machine it takes microseconds.
class X86Probe {
public:
  explicit X86Probe(IRBuilder<> &b) : b(b), i32(b.getInt32Ty()) {}

  /// 0 for a leaf that the CPU lacks, where `cpuid` would give another's bits.
  Value *read(uint32_t leaf, uint32_t subleaf, Register word) {
    Value *exists =
        b.CreateICmpUGE(ask(leaf & kExtended, 0, Eax), b.getInt32(leaf));
    if (subleaf != 0)
      exists = b.CreateAnd(
          exists, b.CreateICmpUGE(ask(leaf, 0, Eax), b.getInt32(subleaf)));
    return b.CreateSelect(exists, ask(leaf, subleaf, word), b.getInt32(0));
  }

  /// XCR0, or 0 if the operating system has not enabled `xgetbv`.
  Value *readSavedState() {
    constexpr uint32_t kOsXsave = 1U << 27;
    Value *isEnabled = hasAll(b, read(1, 0, Ecx), kOsXsave);
    BasicBlock *before = b.GetInsertBlock();
    auto *enabled = BasicBlock::Create(b.getContext(), "", before->getParent());
    auto *after = BasicBlock::Create(b.getContext(), "", before->getParent());
    b.CreateCondBr(isEnabled, enabled, after);
    b.SetInsertPoint(enabled);
    Value *bits =
        b.CreateCall(InlineAsm::get(FunctionType::get(i32, i32, false),
                                    "xgetbv", "={ax},{cx},~{dx}",
                                    /*hasSideEffects=*/true),
                     b.getInt32(0));
    b.CreateBr(after);
    b.SetInsertPoint(after);
    PHINode *state = b.CreatePHI(i32, 2);
    state->addIncoming(b.getInt32(0), before);
    state->addIncoming(bits, enabled);
    return state;
  }

private:
  Value *ask(uint32_t leaf, uint32_t subleaf, Register word) {
    Value *&answer = answers[{leaf, subleaf}];
    if (!answer) {
      auto *type = FunctionType::get(StructType::get(i32, i32, i32, i32),
                                     {i32, i32}, false);
      answer = b.CreateCall(InlineAsm::get(type, "cpuid",
                                           "={ax},={bx},={cx},={dx},0,2",
                                           /*hasSideEffects=*/true),
                            {b.getInt32(leaf), b.getInt32(subleaf)});
    }
    return b.CreateExtractValue(answer, word);
  }

  IRBuilder<> &b;
  Type *i32;
  std::map<std::pair<uint32_t, uint32_t>, Value *> answers;
};
} // namespace

static SmallVector<Need> probeX86(IRBuilder<> &b,
                                  const TargetMachine &machine) {
  // An object file's inline assembly is parsed.
  LLVMInitializeX86AsmParser();
  X86Probe probe(b);
  Value *state = probe.readSavedState();
  SmallVector<Need> needs;
  for (const X86Feature &feature : kX86Features) {
    if (!uses(machine, feature.name))
      continue;
    Value *word = probe.read(feature.leaf, feature.subleaf, feature.word);
    Value *isMet = b.CreateAnd(hasAll(b, word, uint64_t{1} << feature.bit),
                               hasAll(b, state, feature.state));
    // Its bit is that of any AVX10. A byte elsewhere has the version.
    if (feature.name == "avx10.2") {
      Value *version =
          b.CreateTrunc(probe.read(kAvx10Leaf, 0, Ebx), b.getInt8Ty());
      isMet = b.CreateAnd(isMet, b.CreateICmpUGE(version, b.getInt8(2)));
    }
    needs.push_back({feature.name, isMet});
  }
  return needs;
}

static SmallVector<Need> probeAArch64(IRBuilder<> &b,
                                      const TargetMachine &machine) {
  FunctionCallee getauxval =
      b.GetInsertBlock()->getModule()->getOrInsertFunction(
          "getauxval", b.getInt64Ty(), b.getInt64Ty());
  Value *first = b.CreateCall(getauxval, b.getInt64(kHwcap));
  Value *second = b.CreateCall(getauxval, b.getInt64(kHwcap2));
  SmallVector<Need> needs;
  for (const AArch64Feature &feature : kAArch64Features)
    if (uses(machine, feature.name))
      needs.push_back(
          {feature.name,
           hasAll(b, feature.auxiliaryEntry == kHwcap ? first : second,
                  uint64_t{1} << feature.bit)});
  return needs;
}

static StringRef getBaseline(const TargetMachine &machine) {
  return machine.getTargetTriple().isX86() ? "x86-64" : "generic";
}

void tensor_opt::compileForAnyCpu(Function &function,
                                  const TargetMachine &machine) {
  function.addFnAttr("target-cpu", getBaseline(machine));
  function.addFnAttr("target-features", "");
}

Function *tensor_opt::defineCpuCheck(Module &module,
                                     const TargetMachine &machine,
                                     StringRef entryName) {
  const Triple &triple = machine.getTargetTriple();
  auto isUsed = [&](const auto &feature) {
    return uses(machine, feature.name);
  };
  if (triple.isX86() ? none_of(kX86Features, isUsed)
                     : !triple.isOSLinux() || none_of(kAArch64Features, isUsed))
    return nullptr;

  IRBuilder<> b(module.getContext());
  Function *check = Function::Create(FunctionType::get(b.getPtrTy(), false),
                                     GlobalValue::InternalLinkage,
                                     entryName + ".check_cpu", module);
  check->setDoesNotThrow();
  compileForAnyCpu(*check, machine);
  auto *hasPassed = new GlobalVariable(
      module, b.getInt8Ty(), /*isConstant=*/false, GlobalValue::InternalLinkage,
      b.getInt8(0), entryName + ".cpu_passed");
  auto *start = BasicBlock::Create(b.getContext(), "", check);
  auto *passed = BasicBlock::Create(b.getContext(), "", check);
  auto *ask = BasicBlock::Create(b.getContext(), "", check);
  Value *none = ConstantPointerNull::get(b.getPtrTy());

  b.SetInsertPoint(start);
  LoadInst *remembered = b.CreateLoad(b.getInt8Ty(), hasPassed);
  remembered->setAtomic(AtomicOrdering::Monotonic);
  b.CreateCondBr(b.CreateIsNotNull(remembered), passed, ask);
  b.SetInsertPoint(passed);
  b.CreateRet(none);

  b.SetInsertPoint(ask);
  SmallVector<Need> needs =
      triple.isX86() ? probeX86(b, machine) : probeAArch64(b, machine);
  Value *message = none;
  for (const Need &need : reverse(needs)) {
    std::string text = formatv(
        "{0}: this CPU or its operating system lacks {1}, which code for {2} "
        "needs; compile with an older --target-cpu, such as {3}",
        entryName, need.feature, machine.getTargetCPU(), getBaseline(machine));
    message = b.CreateSelect(need.isMet, message, b.CreateGlobalString(text));
  }
  b.CreateStore(b.CreateZExt(b.CreateIsNull(message), b.getInt8Ty()), hasPassed)
      ->setAtomic(AtomicOrdering::Monotonic);
  b.CreateRet(message);
  return check;
}
