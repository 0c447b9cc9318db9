//===- Executable.cpp - A compiled program --------------------------------===//

#include "Execution/Executable.h"

#include "CodeGen/Machines.h"
#include "Compiler/Compilation.h"
#include "Compiler/ScheduleTable.h"
#include "Runtime/Context.h"
#include "Runtime/Machine.h"
#include "Support/FatalErrors.h"

#include "llvm/Support/FileSystem.h"

#include <list>
#include <mutex>

using namespace tensor_opt;
using mlir::topt::Compilation;

/// A context only ever grows, so each specialisation starts again from the
/// source.
struct Executable::Cache {
  std::unique_ptr<llvm::MemoryBuffer> source;

  /// Held while compiling. It guards `constants`.
  std::mutex compiling;
  mlir::topt::ConstantPool constants;

  /// Guards `recent`, which has the most recently used first.
  std::mutex mutex;
  std::list<std::shared_ptr<const Specialization>> recent;
};

Executable::Executable(CompileOptions options)
    : options(std::move(options)), cache(std::make_unique<Cache>()) {}

Executable::~Executable() = default;

llvm::Expected<std::unique_ptr<Executable>>
Executable::compile(llvm::MemoryBufferRef source, CompileOptions options) {
  if (options.threads < 0 || options.threads > runtime::kMaxThreads)
    return fail("the number of threads must be from 1 to {0}, but is {1}",
                runtime::kMaxThreads, options.threads);
  if (options.threads == 0)
    options.threads =
        std::min(runtime::getDefaultThreadCount(), runtime::kMaxThreads);

  // Now, although sizes may put off the rest until the first call.
  if (llvm::Error error =
          mlir::topt::getRunnableMachine(options.cpu).takeError())
    return error;
  llvm::Expected<Place> place = Place::open(options.target);
  if (!place)
    return place.takeError();
  if (llvm::Error error = mlir::topt::loadSchedules(options))
    return error;
  // By then the working directory may be another.
  llvm::SmallString<128> cacheDir(options.cacheDir);
  if (!cacheDir.empty() && !llvm::sys::fs::make_absolute(cacheDir))
    options.cacheDir = cacheDir.str();

  // Constants are folded as the compiled code would compute them.
  runtime::IeeeModeScope ieee;
  std::unique_ptr<Executable> result(new Executable(std::move(options)));
  result->place = *place;
  Compilation compilation(result->options);
  if (llvm::Error error = compilation.load(source))
    return error;
  if (llvm::Error error =
          Signature::read(compilation).moveInto(result->signature))
    return error;

  const std::vector<Shape> &arguments = result->signature.arguments;
  for (int i : llvm::seq<int>(int(arguments.size())))
    if (result->options.donatesAsMarked &&
        result->signature.annotations[i].isDonor)
      result->options.donatedArguments.push_back(i);
  if (llvm::Error error =
          result->signature.checkDonated(result->options.donatedArguments))
    return error;
  if (!llvm::all_of(arguments, isStatic)) {
    result->options.storedCode = {};
    result->cache->source = llvm::MemoryBuffer::getMemBufferCopy(
        source.getBuffer(), source.getBufferIdentifier());
    return result;
  }
  if (llvm::Error error =
          result->finish(compilation, arguments).moveInto(result->fixed))
    return error;
  result->signature.results = result->fixed->getSignature().results;
  return result;
}

llvm::Expected<std::shared_ptr<const Specialization>>
Executable::finish(Compilation &compilation,
                   llvm::ArrayRef<Shape> arguments) const {
  auto specialized = Signature::specialize(compilation, arguments);
  if (!specialized)
    return specialized.takeError();
  auto native = compilation.generateCode(cache->constants);
  if (!native)
    return native.takeError();
  return std::make_shared<Specialization>(std::move(*specialized),
                                          std::move(*native), place,
                                          options.threads, options.profile);
}

void Executable::storeCode(llvm::raw_ostream &os) const {
  if (fixed && fixed->getNative().store)
    fixed->getNative().store(os);
}

std::shared_ptr<const Specialization>
Executable::findCompiled(llvm::ArrayRef<Shape> arguments) const {
  auto fits = [&](const std::shared_ptr<const Specialization> &candidate) {
    return llvm::equal(candidate->getSignature().arguments, arguments);
  };
  if (fixed)
    return fits(fixed) ? fixed : nullptr;

  std::lock_guard lock(cache->mutex);
  auto found = llvm::find_if(cache->recent, fits);
  if (found == cache->recent.end())
    return nullptr;
  cache->recent.splice(cache->recent.begin(), cache->recent, found);
  return *found;
}

llvm::Expected<std::shared_ptr<const Specialization>>
Executable::specialize(llvm::ArrayRef<Shape> arguments) const {
  if (auto found = findCompiled(arguments))
    return found;
  if (llvm::Error error = signature.checkArguments(arguments))
    return error;

  std::lock_guard compiling(cache->compiling);
  if (auto compiledMeanwhile = findCompiled(arguments))
    return compiledMeanwhile;
  runtime::IeeeModeScope ieee;
  auto result = mlir::topt::survive(
      [&]() -> llvm::Expected<std::shared_ptr<const Specialization>> {
        Compilation compilation(options);
        if (llvm::Error error = compilation.load(*cache->source))
          return error;
        return finish(compilation, arguments);
      });
  if (!result)
    return result;

  std::lock_guard lock(cache->mutex);
  cache->recent.push_front(*result);
  if (cache->recent.size() > kMaxSpecializations)
    cache->recent.pop_back();
  return result;
}

llvm::Expected<std::vector<Literal>>
Executable::run(llvm::ArrayRef<Literal> arguments,
                const volatile int32_t *stop) const {
  llvm::SmallVector<Shape, 8> shapes;
  llvm::SmallVector<void *, 16> buffers;
  for (const Literal &argument : arguments) {
    shapes.push_back(argument.shape());
    buffers.push_back(const_cast<void *>(argument.data()));
  }
  auto specialization = specialize(shapes);
  if (!specialization)
    return specialization.takeError();

  std::vector<Literal> results;
  results.reserve(signature.results.size());
  for (const Shape &shape : (*specialization)->getSignature().results) {
    llvm::Expected<Literal> result = allocateLiteral(shape);
    if (!result)
      return result.takeError();
    buffers.push_back(results.emplace_back(std::move(*result)).data());
  }
  if (llvm::Error error = (*specialization)->run(buffers.data(), stop))
    return error;
  return results;
}
