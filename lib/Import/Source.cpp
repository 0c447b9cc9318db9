//===- Source.cpp - Programs as people really have them -------------------===//

#include "Import/Source.h"
#include "Import/Bytecode/Vhlo/Artifact.h"
#include "Import/Text/Scanner.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/CRC.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::topt;
using llvm::Expected;
using llvm::MemoryBuffer;

/// In bytecode, the producer's name follows the magic number and a version.
static constexpr size_t producerOffset = 5;

/// Ends the producer's name, and gives the CRC-32 of the rest of the file. Its
/// length keeps blobs aligned.
static constexpr size_t sealLength = bytecodeAlignment;
static constexpr StringLiteral sealWords[] = {" TensorOpt", " crc32="};

static std::string makeSeal(StringRef before, StringRef after) {
  uint32_t sum = llvm::crc32(llvm::crc32(llvm::arrayRefFromStringRef(before)),
                             llvm::arrayRefFromStringRef(after));
  std::string seal =
      llvm::formatv("{0}{1}{2:x-8}", sealWords[0], sealWords[1], sum);
  seal.resize(sealLength, ' ');
  return seal;
}

void topt::writeWithChecksum(StringRef bytecode, llvm::raw_ostream &os) {
  StringRef before = bytecode.take_front(bytecode.find('\0', producerOffset));
  StringRef after = bytecode.drop_front(before.size());
  os << before << makeSeal(before, after) << after;
}

bool topt::hasChecksum(StringRef bytecode) {
  return bytecode.take_front(sealLength).contains(sealWords[0]);
}

/// What MLIR alone wrote has no seal. Either word shows that there was one, so
/// that damage to the seal does not pass for that.
static bool hasBrokenSeal(StringRef bytecode) {
  StringRef head = bytecode.take_front(sealLength);
  size_t start = head.find(sealWords[0]);
  if (start == StringRef::npos)
    return head.contains(sealWords[1]);
  return bytecode.substr(start, sealLength) !=
         makeSeal(bytecode.take_front(start),
                  bytecode.substr(start + sealLength));
}

/// Gives UTF-8 with no byte-order mark, or null for broken UTF-16.
static std::unique_ptr<MemoryBuffer>
decode(std::unique_ptr<MemoryBuffer> source) {
  StringRef text = source->getBuffer(), name = source->getBufferIdentifier();
  if (text.consume_front("\xEF\xBB\xBF"))
    return MemoryBuffer::getMemBufferCopy(text, name);
  ArrayRef<char> bytes(text.data(), text.size());
  if (!llvm::hasUTF16ByteOrderMark(bytes))
    return source;
  std::string utf8;
  if (!llvm::convertUTF16ToUTF8String(bytes, utf8))
    return nullptr;
  return MemoryBuffer::getMemBufferCopy(utf8, name);
}

/// Whether another MLIR than ours wrote StableHLO ops. It had the real dialect,
/// whose properties the stand-in would misread.
static bool isStablehloBytecode(StringRef bytecode) {
  std::string ours =
      llvm::formatv("MLIR{0}.{1}.", LLVM_VERSION_MAJOR, LLVM_VERSION_MINOR);
  return !bytecode.substr(producerOffset).starts_with(ours) &&
         bytecode.contains(StringLiteral::withInnerNUL("\0stablehlo\0"));
}

Expected<std::unique_ptr<MemoryBuffer>>
topt::prepareSource(std::unique_ptr<MemoryBuffer> source) {
  std::string name = source->getBufferIdentifier().str();
  if (isPortableArtifact(*source))
    return source;
  if (isBytecode(*source)) {
    if (hasBrokenSeal(source->getBuffer()))
      return errorAt(name, 1, 1,
                     "this bytecode is damaged or cut short: it does not match "
                     "its checksum");
    if (isStablehloBytecode(source->getBuffer()))
      return errorAt(name, 1, 1,
                     "this is bytecode in StableHLO's own encoding, which "
                     "needs StableHLO to be read; print the module as text, "
                     "with `as_text()` in JAX or with `stablehlo-opt`, or "
                     "serialise it as a portable artifact");
    return source;
  }

  source = decode(std::move(source));
  if (!source)
    return errorAt(name, 1, 1, "this file begins as UTF-16, but is not valid");
  if (source->getBuffer().take_front(256).contains('\0'))
    return errorAt(name, 1, 1,
                   "this is a binary file, but neither MLIR bytecode nor text");

  return scanText(std::move(source));
}
