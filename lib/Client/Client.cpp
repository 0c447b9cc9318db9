//===- Client.cpp - Compiling and running programs ------------------------===//

#include "Client/Internals.h"
#include "Execution/Executable.h"
#include "Formats/Safetensors.h"

#include "llvm/Support/MemoryBuffer.h"

namespace tensor_opt::client {

static StatusOr<Place> openPlace(std::string_view name) {
  const auto *known = llvm::find(kTargetNames, name);
  if (known == std::end(kTargetNames))
    return toStatus(
        fail("the target must be cpu, gpu-sim or cuda, but is '{0}'", name));
  llvm::Expected<Place> place = Place::open(Target(known - kTargetNames));
  if (!place)
    return Status(Status::Code::Unavailable, toString(place.takeError()));
  return *place;
}

struct Buffer::Contents : PlacedArray {};

const Shape &Buffer::shape() const { return contents->shape; }

StatusOr<Literal> Buffer::toLiteral(Layout layout) const {
  return catching([&] {
    Literal result = orThrow(allocateLiteral(shape()));
    toStatus(contents->download(result.data())).check();
    if (layout != Layout::RowMajor)
      result = result.relayout(layout);
    return result;
  });
}

namespace {
/// The arguments of one call, where the target can read them.
struct Call {
  Call(const Place &place, const std::vector<Argument> &arguments) {
    for (auto [i, argument] : llvm::enumerate(arguments)) {
      if (const Literal *literal = Internals::literalOf(argument)) {
        const void *rows = arrays.emplace_back(*literal).get().data();
        shapes.push_back(literal->shape());
        if (place.device)
          rows = uploaded
                     .emplace_back(orThrow(place.allocate(shapes.back(), rows)))
                     .memory.get();
        addresses.push_back(const_cast<void *>(rows));
        continue;
      }
      const PlacedArray &array =
          Internals::contentsOf(*Internals::bufferOf(argument));
      if (array.place != place)
        toStatus(fail("argument {0} is a buffer on {1}, but the program runs "
                      "on {2}",
                      i, kTargetNames[int(array.place.target)],
                      kTargetNames[int(place.target)]))
            .check();
      shapes.push_back(array.shape);
      addresses.push_back(array.memory.get());
    }
  }

  /// The donor of `result`, if its owner gives it up and passes it only once.
  std::optional<Argument> findDonated(const std::vector<Argument> &arguments,
                                      const SizedCode &code,
                                      size_t result) const {
    std::optional<size_t> donor = code.getCode().getDonor(result);
    if (!donor || !Internals::isDonated(arguments[*donor]) ||
        llvm::count(addresses, addresses[*donor]) != 1)
      return std::nullopt;
    return arguments[*donor];
  }

  llvm::SmallVector<Shape, 8> shapes;
  llvm::SmallVector<void *, 16> addresses;
  std::vector<RowMajor> arrays;
  std::vector<PlacedArray> uploaded;
};
} // namespace

struct Executable::Contents {
  std::unique_ptr<tensor_opt::Executable> compiled;
};

const std::vector<Shape> &Executable::parameterShapes() const {
  return contents->compiled->getSignature().arguments;
}

const std::vector<Shape> &Executable::resultShapes() const {
  return contents->compiled->getSignature().results;
}

Status Executable::specialize(const std::vector<Shape> &arguments) const {
  for (const Shape &shape : arguments)
    if (Status status = checkShape(shape); !status.ok())
      return status;
  return toStatus(contents->compiled->specialize(arguments).takeError());
}

bool Executable::isGeneral() const {
  return contents->compiled->getGeneral() != nullptr;
}

bool Executable::isGeneral(const std::vector<Shape> &arguments) const {
  return llvm::all_of(arguments,
                      [](const Shape &s) { return checkShape(s).ok(); }) &&
         contents->compiled->runsGeneral(arguments);
}

StatusOr<std::vector<Buffer>>
Executable::execute(const std::vector<Argument> &arguments) const {
  return catching([&] {
    const Place &place = contents->compiled->getPlace();
    Call call(place, arguments);
    SizedCode code = orThrow(contents->compiled->prepare(call.shapes));
    std::vector<Buffer> results;
    // Nothing is taken until all else has been allocated.
    llvm::SmallVector<std::pair<Buffer *, Buffer>, 0> taken;
    for (auto [i, shape] : llvm::enumerate(code.getResults())) {
      std::optional<Argument> donated = call.findDonated(arguments, code, i);
      auto *buffer = donated
                         ? const_cast<Buffer *>(Internals::bufferOf(*donated))
                         : nullptr;
      PlacedArray result;
      if (buffer && Internals::isSoleHandle(*buffer)) {
        result = {place, shape, Internals::contentsOf(*buffer).memory};
        taken.emplace_back(
            buffer, Internals::makeHandle<Buffer>(
                        orThrow(place.allocate({shape.elementType, {0}}))));
      } else {
        result = orThrow(place.allocate(shape));
      }
      call.addresses.push_back(result.memory.get());
      results.push_back(Internals::makeHandle<Buffer>(std::move(result)));
    }
    for (auto &[buffer, empty] : taken)
      *buffer = std::move(empty);
    toStatus(code.runPlaced(call.addresses.data())).check();
    return results;
  });
}

StatusOr<std::vector<Literal>>
Executable::run(const std::vector<Argument> &arguments) const {
  return catching([&] {
    std::vector<Literal> results;
    if (contents->compiled->getPlace().device) {
      for (const Buffer &buffer : *execute(arguments))
        results.push_back(*buffer.toLiteral());
      return results;
    }
    Call call(Place(), arguments);
    SizedCode code = orThrow(contents->compiled->prepare(call.shapes));
    // Nothing is taken until all else has been allocated.
    llvm::SmallVector<std::pair<Literal *, size_t>> taken;
    for (auto [i, shape] : llvm::enumerate(code.getResults())) {
      std::optional<Argument> donated = call.findDonated(arguments, code, i);
      auto *literal =
          donated ? const_cast<Literal *>(Internals::literalOf(*donated))
                  : nullptr;
      bool takes = literal && literal->layout() == Layout::RowMajor;
      if (takes)
        taken.emplace_back(literal, i);
      results.push_back(orThrow(
          allocateLiteral(takes ? Shape{shape.elementType, {0}} : shape)));
    }
    for (auto [literal, i] : taken)
      results[i] = reuseMemory(std::exchange(*literal, std::move(results[i])),
                               code.getResults()[i]);
    for (Literal &result : results)
      call.addresses.push_back(result.data());
    toStatus(code.run(call.addresses.data())).check();
    return results;
  });
}

StatusOr<Client> Client::create(std::string_view target) {
  if (StatusOr<Place> place = openPlace(target); !place.ok())
    return place.status();
  return Client(std::string(target));
}

static StatusOr<Executable> compileFor(std::string_view target,
                                       llvm::MemoryBufferRef source,
                                       const CompileOptions &options,
                                       const BoundArguments &bound) {
  std::optional<BoundArrays> arrays;
  if (!bound.empty()) {
    arrays.emplace();
    for (const auto &[number, buffer] : bound)
      arrays->emplace(number, Internals::contentsOf(buffer));
  }
  return catching([&] {
    return Internals::makeHandle<Executable>(
        orThrow(tensor_opt::Executable::compile(
            source, {options, openPlace(target)->target}, std::move(arrays))));
  });
}

StatusOr<Executable> Client::compile(const Computation &computation,
                                     const CompileOptions &options,
                                     const BoundArguments &bound) const {
  return compileFor(targetName, {computation.bytecode(), computation.name()},
                    options, bound);
}

StatusOr<Executable> Client::compileText(std::string_view program,
                                         const CompileOptions &options,
                                         const BoundArguments &bound) const {
  return compileFor(targetName,
                    *llvm::MemoryBuffer::getMemBufferCopy(program, "<program>"),
                    options, bound);
}

StatusOr<Executable> Client::compileFile(const std::string &path,
                                         const CompileOptions &options,
                                         const BoundArguments &bound) const {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return toStatus(
        fail("cannot read {0}: {1}", path, file.getError().message()));
  return compileFor(targetName, **file, options, bound);
}

StatusOr<std::map<std::string, Buffer>>
Client::loadSafetensors(const std::string &path) const {
  return catching([&] {
    Place place = *openPlace(targetName);
    std::map<std::string, Buffer> buffers;
    for (auto &[name, array] : orThrow(mapSafetensors(path))) {
      if (place.device)
        array = orThrow(place.allocate(array.shape, array.memory.get()));
      buffers.emplace(name, Internals::makeHandle<Buffer>(std::move(array)));
    }
    return buffers;
  });
}

StatusOr<Buffer> Client::toDevice(const Literal &literal) const {
  return catching([&] {
    return Internals::makeHandle<Buffer>(orThrow(
        openPlace(targetName)
            ->allocate(literal.shape(), RowMajor(literal).get().data())));
  });
}

} // namespace tensor_opt::client
