//===- Executable.cpp - A compiled program --------------------------------===//

#include "Execution/Executable.h"

#include "CodeGen/Machines.h"
#include "Compiler/Compilation.h"
#include "Runtime/Context.h"
#include "Runtime/GuardPages.h"
#include "Runtime/Machine.h"
#include "Runtime/Memory.h"
#include "Support/FatalErrors.h"

#include "llvm/Support/FileSystem.h"

#include <list>
#include <mutex>

using namespace tensor_opt;
using mlir::topt::Compilation;
using Kind = Failure::Kind;

/// A larger workspace is a recycled buffer, so neither costs an allocation.
static constexpr size_t kStackWorkspaceBytes = 32 << 10;

Specialization::Specialization() = default;
Specialization::~Specialization() = default;

llvm::Error Specialization::run(void *const *buffers,
                                const volatile int32_t *stop) const {
  if (gpu)
    return runStaged(buffers, stop);
  runtime::Context context(threads, stop);
  return call(context, buffers, stop);
}

llvm::Error Specialization::call(runtime::Context &context,
                                 void *const *buffers,
                                 const volatile int32_t *stop) const {
  alignas(TOPT_WORKSPACE_ALIGNMENT) char onStack[kStackWorkspaceBytes];
  runtime::Buffer recycled;
  if (workspaceBytes > sizeof(onStack) || runtime::usesGuardPages()) {
    recycled.reset(runtime::allocate(workspaceBytes));
    if (!recycled)
      return fail(Kind::OutOfMemory,
                  "not enough memory: @{0} needs {1:N} bytes for temporaries",
                  signature.name, workspaceBytes);
  }

  runtime::IeeeModeScope ieee;
  entry(&context, buffers, recycled ? recycled.get() : onStack);
  if (stop && __atomic_load_n(stop, __ATOMIC_RELAXED))
    return fail(Kind::Stopped, "@{0} was stopped", signature.name);
  if (const char *message = context.getFailure())
    return fail(Kind::Execution, "{0}", message);
  return llvm::Error::success();
}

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
  if (!llvm::all_of(arguments, isStatic)) {
    result->cache->source = llvm::MemoryBuffer::getMemBufferCopy(
        source.getBuffer(), source.getBufferIdentifier());
    return result;
  }
  if (llvm::Error error =
          result->finish(compilation, arguments).moveInto(result->fixed))
    return error;
  result->signature.results = result->fixed->signature.results;
  return result;
}

llvm::Expected<std::shared_ptr<const Specialization>>
Executable::finish(Compilation &compilation,
                   llvm::ArrayRef<Shape> arguments) const {
  std::shared_ptr<Specialization> result(new Specialization);
  if (llvm::Error error = Signature::specialize(compilation, arguments)
                              .moveInto(result->signature))
    return error;
  auto native = compilation.generateCode(cache->constants);
  if (!native)
    return native.takeError();
  result->code = std::move(native->code);
  result->gpu = std::move(native->gpu);
  result->entry = result->code->getEntry();
  result->threads = options.threads;
  result->report = std::move(native->report);
  result->place = place;
  result->unbounded = native->entry.hasUnboundedLoop;
  result->workspaceBytes = native->entry.getWorkspaceBytes(options.threads);
  return result;
}

std::shared_ptr<const Specialization>
Executable::findCompiled(llvm::ArrayRef<Shape> arguments) const {
  auto fits = [&](const std::shared_ptr<const Specialization> &candidate) {
    return llvm::equal(candidate->signature.arguments, arguments);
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
  for (const Shape &shape : (*specialization)->signature.results) {
    llvm::Expected<Literal> result = allocateLiteral(shape);
    if (!result)
      return result.takeError();
    buffers.push_back(results.emplace_back(std::move(*result)).data());
  }
  if (llvm::Error error = (*specialization)->run(buffers.data(), stop))
    return error;
  return results;
}
