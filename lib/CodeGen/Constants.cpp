//===- Constants.cpp - Weights that never pass through LLVM IR ------------===//

#include "CodeGen/Constants.h"

#include "Support/Failure.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/Support/xxhash.h"

using namespace mlir;
using namespace mlir::topt;
using namespace tensor_opt;

/// LLVM can fold a read of a smaller constant into the code.
static constexpr size_t kMinBoundBytes = 512;

static bool holds(const char *data, ArrayRef<char> bytes, size_t repeats) {
  for (size_t i = 0; i < repeats; ++i)
    if (ArrayRef(data + i * bytes.size(), bytes.size()) != bytes)
      return false;
  return true;
}

std::shared_ptr<void> ConstantPool::intern(ArrayRef<char> bytes,
                                           size_t repeats) {
  size_t size = bytes.size() * repeats;
  uint64_t hash = llvm::xxh3_64bits(StringRef(bytes.data(), bytes.size()));
  std::weak_ptr<void> &entry = known[{hash, size}];
  std::shared_ptr<void> data = entry.lock();
  if (data && holds(static_cast<char *>(data.get()), bytes, repeats))
    return data;

  data = runtime::Buffer(runtime::allocate(size));
  for (size_t i = 0; data && i < repeats; ++i)
    llvm::copy(bytes, static_cast<char *>(data.get()) + i * bytes.size());
  entry = data;
  sizes[data.get()] = size;
  return data;
}

llvm::Expected<BoundConstants> ConstantPool::extract(ModuleOp module) {
  std::erase_if(known, [](auto &entry) { return entry.second.expired(); });

  BoundConstants constants;
  for (auto global : module.getOps<LLVM::GlobalOp>()) {
    auto value = dyn_cast_or_null<DenseElementsAttr>(global.getValueOrNull());
    // Booleans are packed in an attribute, and not in memory.
    if (!value || value.getElementType().isInteger(1))
      continue;
    ArrayRef<char> bytes = value.getRawData();
    size_t repeats = value.isSplat() ? value.getNumElements() : 1;
    if (bytes.size() * repeats < kMinBoundBytes)
      continue;

    std::shared_ptr<void> data = intern(bytes, repeats);
    if (!data)
      return fail(Failure::Kind::OutOfMemory,
                  "not enough memory for a constant of {0:N} bytes",
                  bytes.size() * repeats);
    constants[global.getSymName()] = std::move(data);
    global.removeValueAttr();
    global.setLinkage(LLVM::Linkage::External);
    global.setDsoLocal(false);
  }
  return constants;
}
