//===- Values.cpp - The arrays that flags name ----------------------------===//

#include "Values.h"

#include "Formats/Npy.h"
#include "Formats/OutputFile.h"
#include "Formats/Safetensors.h"
#include "Formats/Text.h"
#include "Support/Failure.h"
#include "Tool.h"

#include "llvm/Support/Path.h"

using namespace tensor_opt;
using llvm::ArrayRef;
using llvm::StringRef;

static constexpr llvm::StringLiteral kSafetensors = ".safetensors";

/// Splits "file.npz:key", unless a file has that whole name.
static std::optional<StringRef> consumeKey(StringRef &path) {
  for (StringRef end : {".npz:", ".safetensors:"}) {
    size_t at = path.rfind_insensitive(end);
    if (at == StringRef::npos || llvm::sys::fs::exists(path))
      continue;
    StringRef key = path.substr(at + end.size());
    path = path.drop_back(key.size() + 1);
    return key;
  }
  return std::nullopt;
}

static llvm::Error appendWeight(StringRef path, std::optional<StringRef> key,
                                std::vector<Literal> &values) {
  llvm::Expected<NamedArrays> arrays = mapSafetensors(path);
  if (!arrays)
    return arrays.takeError();
  if (!key)
    return fail("its arrays have no order, so name one: @{0}:NAME", path);
  llvm::Expected<PlacedArray> array = findArray(*arrays, *key, path);
  if (!array)
    return array.takeError();
  llvm::Expected<Literal> value = allocateLiteral(array->shape);
  if (!value)
    return value.takeError();
  return array->download(values.emplace_back(std::move(*value)).data());
}

std::optional<StringRef> tensor_opt::findFileOf(StringRef flag) {
  if (!flag.consume_front("@") && !flag.consume_front("*"))
    return std::nullopt;
  consumeKey(flag);
  return flag;
}

static llvm::Error appendFromFile(StringRef path,
                                  std::vector<Literal> &values) {
  std::optional<StringRef> key = consumeKey(path);
  if (path.ends_with_insensitive(kSafetensors))
    return appendWeight(path, key, values);
  auto file = readFile(path);
  if (!file)
    return file.takeError();
  if (key) {
    llvm::Expected<Literal> value = readArchived((*file)->getBuffer(), *key);
    if (value)
      values.push_back(std::move(*value));
    return value.takeError();
  }
  auto arrays = readArrays((*file)->getBuffer());
  if (!arrays)
    return arrays.takeError();
  for (NamedArray &array : *arrays)
    values.push_back(std::move(array.value));
  return llvm::Error::success();
}

/// An .npy file cannot name a narrow type, so its bytes are taken for one.
static void nameNarrowType(Literal &value, const Shape &expected) {
  if (value.shape().elementType != client::U8 || !infoOf(expected).isNarrow())
    return;
  Shape narrow{expected.elementType, value.shape().sizes};
  value = reuseMemory(std::move(value), std::move(narrow));
}

static llvm::Error appendValues(StringRef flag, ArrayRef<Shape> shapes,
                                std::vector<Literal> &values) {
  if (flag.consume_front("@") || flag.consume_front("*")) {
    size_t first = values.size();
    if (llvm::Error error = appendFromFile(flag, values))
      return error;
    for (size_t i = first; i < std::min(values.size(), shapes.size()); ++i)
      nameNarrowType(values[i], shapes[i]);
    return llvm::Error::success();
  }
  if (flag.ends_with_insensitive(".npy") || flag.ends_with_insensitive(".npz"))
    return fail("write @ before the name of a file, and nothing else");
  llvm::Expected<Literal> value = parseLiteral(
      flag, values.size() < shapes.size() ? &shapes[values.size()] : nullptr);
  if (!value)
    return value.takeError();
  values.push_back(std::move(*value));
  return llvm::Error::success();
}

llvm::Expected<std::vector<Literal>>
tensor_opt::readValues(StringRef name, ArrayRef<std::string> flags,
                       ArrayRef<Shape> shapes) {
  constexpr size_t kMaxShown = 40;
  std::vector<Literal> values;
  for (StringRef flag : flags)
    if (llvm::Error error = appendValues(flag, shapes, values)) {
      bool cut = flag.size() > kMaxShown && !flag.starts_with("@");
      return about("--" + name + "=" +
                       (cut ? flag.take_front(kMaxShown) + "..." : flag),
                   std::move(error));
    }
  return values;
}

llvm::Error tensor_opt::addRandomValues(const Signature &signature,
                                        ArrayRef<int64_t> estimates,
                                        std::vector<Literal> &arguments) {
  std::vector<Shape> shapes = estimates.empty()
                                  ? signature.arguments
                                  : signature.getArgumentsAt(estimates);
  for (size_t i = arguments.size(); i < shapes.size(); ++i) {
    const Shape &shape = shapes[i];
    if (!isStatic(shape))
      return fail("argument {0} is {1}, so --input must give its sizes", i,
                  shape.str());
    llvm::Expected<Literal> random = makeRandomLiteral(shape, /*seed=*/i);
    if (!random)
      return random.takeError();
    arguments.push_back(std::move(*random));
  }
  return llvm::Error::success();
}

/// A name with no extension, or that of a device or a pipe, misleads nobody.
static bool suitsNpy(StringRef path) {
  StringRef extension = llvm::sys::path::extension(path);
  bool isDevice = false;
  std::ignore = llvm::sys::fs::is_other(path, isDevice);
  return extension.empty() || extension.equals_insensitive(".npy") || isDevice;
}

llvm::Error tensor_opt::checkOutputs(ArrayRef<std::string> flags,
                                     StringRef program) {
  llvm::SmallVector<StringRef> earlier;
  for (StringRef flag : flags) {
    if (flag.empty() || flag == "-")
      continue;
    StringRef path = flag;
    if (!path.consume_front("@") || path.empty())
      return fail("--output={0}: expected @file.npy, - to print the result, or "
                  "nothing to drop it",
                  flag);
    if (llvm::Error error = checkSparesProgram(program, "--output", path))
      return error;
    if (!suitsNpy(path))
      return fail("--output={0}: expected @file.npy, since a result is saved "
                  "only in numpy's .npy format; - prints it as text",
                  flag);
    if (llvm::any_of(earlier, [&](StringRef other) {
          return (other == path && path != "/dev/null") ||
                 isSameOutput(other, path);
        }))
      return fail("--output={0} is given for two results", flag);
    earlier.push_back(path);
  }
  return checkSparesProgram(program, "--output", "-");
}

llvm::Error tensor_opt::checkOutputCount(ArrayRef<std::string> flags,
                                         size_t resultCount) {
  if (flags.empty() || flags.size() == resultCount)
    return llvm::Error::success();
  return fail("expected --output once for each of {0}, but received {1}",
              countOf(resultCount, "result"), flags.size());
}

llvm::Error tensor_opt::writeOutputs(ArrayRef<std::string> flags,
                                     ArrayRef<Literal> results,
                                     size_t maxPrinted, llvm::raw_ostream &os) {
  std::vector<std::unique_ptr<OutputFile>> files;
  for (auto [index, result] : llvm::enumerate(results)) {
    StringRef flag = flags.empty() ? StringRef("-") : flags[index];
    if (flag == "-") {
      os << "result[" << index << "]: ";
      printLiteral(result, os, maxPrinted);
      os << '\n';
    } else if (flag.consume_front("@")) {
      if (llvm::Error error =
              OutputFile::open(flag).moveInto(files.emplace_back()))
        return error;
      writeNpy(result, files.back()->getStream());
      if (llvm::Error error = files.back()->flush())
        return error;
    }
  }
  for (std::unique_ptr<OutputFile> &file : files)
    if (llvm::Error error = file->commit())
      return error;
  return llvm::Error::success();
}
