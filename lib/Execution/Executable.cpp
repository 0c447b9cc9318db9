//===- Executable.cpp - A compiled program --------------------------------===//

#include "Execution/Executable.h"

#include "CodeGen/Machines.h"
#include "Compiler/Compilation.h"
#include "Compiler/ScheduleTable.h"
#include "Execution/Specializations.h"
#include "Runtime/Context.h"
#include "Runtime/Machine.h"
#include "Support/FatalErrors.h"

#include "llvm/Support/FileSystem.h"

using namespace tensor_opt;
using mlir::topt::Compilation;

/// A context only ever grows, so each specialisation starts again from the
/// source.
struct Executable::Cache {
  std::unique_ptr<llvm::MemoryBuffer> source;

  /// Held while compiling. It guards `constants`, and adding code.
  std::mutex compiling;
  mlir::topt::ConstantPool constants;
  Specializations specializations;
};

Executable::Executable(CompileOptions options)
    : options(std::move(options)), cache(std::make_unique<Cache>()) {}

Executable::~Executable() = default;

llvm::Expected<std::unique_ptr<Executable>>
Executable::compile(llvm::MemoryBufferRef source, CompileOptions options,
                    std::optional<BoundArrays> bound) {
  if (options.threads < 0 || options.threads > runtime::kMaxThreads)
    return fail("the number of threads must be from 1 to {0}, but is {1}",
                runtime::kMaxThreads, options.threads);
  if (options.threads == 0)
    options.threads =
        std::min(runtime::getDefaultThreadCount(), runtime::kMaxThreads);

  // Now, so that none of these passes for a reason against general code.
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

  if (bound)
    llvm::append_range(options.boundArguments.emplace(),
                       llvm::make_first_range(*bound));

  // Constants are folded as the compiled code would compute them.
  runtime::IeeeModeScope ieee;
  std::unique_ptr<Executable> result(new Executable(std::move(options)));
  result->place = *place;
  result->bound = std::move(bound);
  Compilation compilation(result->options);
  if (llvm::Error error = compilation.load(source))
    return error;
  if (llvm::Error error =
          Signature::read(compilation).moveInto(result->signature))
    return error;

  for (int i : llvm::seq<int>(int(result->signature.arguments.size())))
    if (result->options.donatesAsMarked &&
        result->signature.annotations[i].isDonor)
      result->options.donatedArguments.push_back(i);
  if (llvm::Error error =
          result->signature.checkDonated(result->options.donatedArguments))
    return error;
  Signature whole = result->signature;
  if (result->bound)
    if (llvm::Error error = result->takeBound(whole))
      return error;
  if (result->signature.hasOpenSizes()) {
    result->estimates = GivenSizes(compilation.getEstimates());
    result->cache->source = llvm::MemoryBuffer::getMemBufferCopy(
        source.getBuffer(), source.getBufferIdentifier());
    if (llvm::Error error = result->tryGeneral(compilation, whole))
      return error;
    result->options.storedCode = {};
    return result;
  }
  llvm::Expected<Code> code =
      result->generateFor(compilation, result->signature.arguments, "");
  if (!code)
    return code.takeError();
  result->signature.results = (*code)->getSignature().results;
  result->fixed.emplace(std::move(*code));
  return result;
}

llvm::Error Executable::takeBound(const Signature &whole) {
  if (llvm::Error error =
          whole.checkBound(*options.boundArguments, options.donatedArguments))
    return error;
  for (auto &[number, array] : *bound) {
    if (llvm::Error error = whole.checkArgument(number, array.shape))
      return error;
    if (array.place == place)
      continue;
    if (array.place.device)
      return fail(
          Failure::Kind::ArgumentType,
          "argument {0} is a buffer on {1}, but the program runs on {2}",
          number, kTargetNames[int(array.place.target)],
          kTargetNames[int(place.target)]);
    if (llvm::Error error =
            place.allocate(array.shape, array.memory.get()).moveInto(array))
      return error;
  }
  signature = whole.without(*options.boundArguments);
  return llvm::Error::success();
}

llvm::Expected<Executable::Code>
Executable::generate(Compilation &compilation, Signature sized,
                     std::string origin) const {
  auto native = compilation.generateCode(cache->constants);
  if (!native)
    return native.takeError();
  if (native->report) {
    native->report->sizes = std::move(origin);
    native->report->isGeneral = native->entry.isGeneral();
  }
  auto code =
      std::make_shared<MachineCode>(std::move(sized), std::move(*native), place,
                                    options.threads, options.profile);
  if (bound)
    return code->bind(*bound);
  return code;
}

llvm::Expected<Executable::Code>
Executable::generateFor(Compilation &compilation,
                        llvm::ArrayRef<Shape> arguments,
                        std::string origin) const {
  std::vector<Shape> all = arguments;
  if (bound)
    for (const auto &[number, array] : *bound)
      all.insert(all.begin() + number, array.shape);
  auto sized = Signature::specialize(compilation, all);
  if (!sized)
    return sized.takeError();
  return generate(compilation, std::move(*sized), std::move(origin));
}

/// The first diagnostic's own line, which is no error to the report's reader.
static std::string summarize(llvm::StringRef diagnostics) {
  auto [place, message] = diagnostics.split('\n').first.split("error: ");
  return (place + message).str();
}

llvm::Error Executable::tryGeneral(Compilation &compilation,
                                   const Signature &whole) {
  if (options.alwaysSpecializes) {
    whyNotGeneral = "that was asked for";
    return llvm::Error::success();
  }
  compilation.generalize();
  llvm::Expected<Code> code = generate(
      compilation, whole,
      llvm::formatv("general code for {0}, scheduled for {1}", signature.str(),
                    estimates.empty() ? "guessed sizes"
                                      : "the given estimates"));
  if (code) {
    general = std::move(*code);
    return llvm::Error::success();
  }
  // A fault of the program itself comes again at the call, in its own words.
  // One of a schedule for general code would not.
  Failure failure = Failure::from(code.takeError());
  const auto &table = options.scheduleTable;
  if (failure.kind != Failure::Kind::Program ||
      compilation.hasGeneralSchedule() ||
      (table && failure.place.file == table->getPath()))
    return llvm::make_error<Failure>(std::move(failure));
  whyNotGeneral = "there is no general code: " + summarize(failure.text);
  return llvm::Error::success();
}

llvm::Expected<Executable::Code>
Executable::compileFor(llvm::ArrayRef<Shape> arguments,
                       const llvm::Twine &reason) const {
  runtime::IeeeModeScope ieee;
  return mlir::topt::survive([&]() -> llvm::Expected<Code> {
    Compilation compilation(options);
    if (llvm::Error error = compilation.load(*cache->source))
      return error;
    return generateFor(compilation, arguments,
                       ("specialised to these sizes, since " + reason).str());
  });
}

void Executable::storeCode(llvm::raw_ostream &os) const {
  if (const MachineCode *code = getFirst(); code && code->getNative().store)
    code->getNative().store(os);
}

void Executable::printReport(llvm::raw_ostream &os) const {
  if (const MachineCode *code = getFirst())
    return code->printReport(os);
  Report::printSizes(os, "specialised at each call with new sizes, since " +
                             whyNotGeneral);
}

std::optional<SizedCode>
Executable::findCompiled(llvm::ArrayRef<int64_t> given) const {
  if (fixed)
    return fixed;
  if (Code code = cache->specializations.findRequested(given))
    return SizedCode(std::move(code));
  if (general)
    if (std::optional<SizedCode> sized = SizedCode::fit(general, given))
      return sized;
  if (Code code = cache->specializations.findRecent(given))
    return SizedCode(std::move(code));
  return std::nullopt;
}

bool Executable::runsGeneral(llvm::ArrayRef<Shape> arguments) const {
  std::optional<GivenSizes> given =
      llvm::expectedToOptional(signature.getGivenSizes(arguments));
  std::optional<SizedCode> sized = given ? findCompiled(*given) : std::nullopt;
  return sized && sized->getCode().isGeneral();
}

llvm::Expected<SizedCode>
Executable::prepare(llvm::ArrayRef<Shape> arguments) const {
  llvm::Expected<GivenSizes> given = signature.getGivenSizes(arguments);
  if (!given)
    return given.takeError();
  if (std::optional<SizedCode> found = findCompiled(*given))
    return std::move(*found);

  std::lock_guard compiling(cache->compiling);
  if (std::optional<SizedCode> compiledMeanwhile = findCompiled(*given))
    return std::move(*compiledMeanwhile);
  std::string reason = whyNotGeneral;
  if (const char *refusal = nullptr;
      general && !SizedCode::fit(general, *given, &refusal))
    reason = std::string("the general code refuses them: ") + refusal;
  // If the sizes are wrong, this gives a message that has their values.
  llvm::Expected<Code> code = compileFor(arguments, reason);
  if (!code)
    return code.takeError();
  cache->specializations.addRecent(*given, *code);
  return SizedCode(std::move(*code));
}

llvm::Expected<SizedCode>
Executable::specialize(llvm::ArrayRef<Shape> arguments) const {
  llvm::Expected<GivenSizes> given = signature.getGivenSizes(arguments);
  if (!given)
    return given.takeError();
  if (fixed)
    return *fixed;

  std::lock_guard compiling(cache->compiling);
  Specializations &known = cache->specializations;
  if (Code code = known.findRequested(*given))
    return SizedCode(std::move(code));
  Code code = known.findRecent(*given);
  if (!code)
    if (llvm::Error error =
            compileFor(arguments, "that was asked for").moveInto(code))
      return error;
  known.addRequested(*given, code);
  return SizedCode(std::move(code));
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
  llvm::Expected<SizedCode> code = prepare(shapes);
  if (!code)
    return code.takeError();

  std::vector<Literal> results;
  results.reserve(signature.results.size());
  for (const Shape &shape : code->getResults()) {
    llvm::Expected<Literal> result = allocateLiteral(shape);
    if (!result)
      return result.takeError();
    buffers.push_back(results.emplace_back(std::move(*result)).data());
  }
  if (llvm::Error error = code->run(buffers.data(), stop))
    return error;
  return results;
}
