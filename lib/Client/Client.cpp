//===- Client.cpp - Compiling and running programs ------------------------===//

#include "Client/Internals.h"
#include "Execution/Executable.h"
#include "Target/GPU/Loader/Memory.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"

namespace tensor_opt::client {

namespace {
/// Where programs run, and their buffers are.
struct Place {
  std::string name;
  Target target;
  /// Null for the CPU.
  runtime::Device *device = nullptr;
};
} // namespace

static StatusOr<Place> openPlace(std::string_view name) {
  if (name == "cpu")
    return Place{"cpu", Target::Cpu};
  if (name != "gpu-sim" && name != "cuda")
    return toStatus(
        fail("the target must be cpu, gpu-sim or cuda, but is '{0}'", name));
  Target target = name == "cuda" ? Target::Cuda : Target::GpuSimulator;
  auto device = openDevice(target);
  if (!device)
    return Status(Status::Code::Unavailable, toString(device.takeError()));
  return Place{std::string(name), target, &*device};
}

static void check(runtime::Fault fault) {
  toStatus(toError(std::move(fault))).check();
}

static Literal allocateLiteral(const tensor_opt::Shape &shape) {
  return Internals::toLiteral(orThrow(tensor_opt::Literal::allocate(shape)));
}

struct Buffer::Contents {
  Place place;
  Shape shape;
  /// Dense and row-major.
  std::shared_ptr<void> memory;
};

const Shape &Buffer::shape() const { return contents->shape; }

StatusOr<Literal> Buffer::toLiteral(Layout layout) const {
  return catching([&] {
    Literal result = allocateLiteral(toInternal(shape()));
    void *memory = contents->memory.get();
    if (runtime::Device *device = contents->place.device) {
      if (result.byteSize() > 0)
        check(device->download(result.data(), memory, result.byteSize()));
      check(device->synchronize());
    } else {
      std::memcpy(result.data(), memory, result.byteSize());
    }
    if (layout != Layout::RowMajor)
      result = result.relayout(layout);
    return result;
  });
}

/// A copy of `elements`, or uninitialised if that is null.
static Buffer makeBuffer(const Place &place, const tensor_opt::Shape &shape,
                         const void *elements) {
  size_t bytes = *shape.getByteCount();
  std::shared_ptr<void> memory;
  if (place.device) {
    memory = orThrow(allocateOn(*place.device, bytes, elements));
  } else {
    auto literal = std::make_shared<Literal>(allocateLiteral(shape));
    if (elements)
      std::memcpy(literal->data(), elements, bytes);
    memory = {literal, literal->data()};
  }
  return Internals::makeHandle<Buffer>(place, toPublic(shape), memory);
}

static void *addressOf(const Buffer &buffer) {
  return Internals::contentsOf(buffer).memory.get();
}

namespace {
/// The arguments of one call, where the target can read them.
struct Call {
  Call(const Place &place, const std::vector<Argument> &arguments) {
    for (auto [i, argument] : llvm::enumerate(arguments)) {
      if (const Literal *literal = Internals::literalOf(argument)) {
        const tensor_opt::Literal &array = arrays.emplace_back(*literal).get();
        shapes.push_back(array.getShape());
        addresses.push_back(array.data());
        if (place.device)
          addresses.back() = addressOf(uploaded.emplace_back(
              makeBuffer(place, array.getShape(), array.data())));
        continue;
      }
      const Buffer &buffer = *Internals::bufferOf(argument);
      const Place &home = Internals::contentsOf(buffer).place;
      if (home.target != place.target)
        toStatus(fail("argument {0} is a buffer on {1}, but the program runs "
                      "on {2}",
                      i, home.name, place.name))
            .check();
      shapes.push_back(toInternal(buffer.shape()));
      addresses.push_back(addressOf(buffer));
    }
  }

  llvm::SmallVector<tensor_opt::Shape, 8> shapes;
  llvm::SmallVector<void *, 16> addresses;
  std::vector<RowMajor> arrays;
  std::vector<Buffer> uploaded;
};
} // namespace

struct Executable::Contents {
  Contents(Place place, std::unique_ptr<tensor_opt::Executable> code)
      : place(std::move(place)), compiled(std::move(code)) {
    const Signature &signature = compiled->getSignature();
    llvm::append_range(parameters,
                       llvm::map_range(signature.arguments, toPublic));
    llvm::append_range(results, llvm::map_range(signature.results, toPublic));
  }

  Place place;
  std::unique_ptr<tensor_opt::Executable> compiled;
  std::vector<Shape> parameters;
  std::vector<Shape> results;
};

const std::vector<Shape> &Executable::parameterShapes() const {
  return contents->parameters;
}

const std::vector<Shape> &Executable::resultShapes() const {
  return contents->results;
}

StatusOr<std::vector<Buffer>>
Executable::execute(const std::vector<Argument> &arguments) const {
  return catching([&] {
    const Place &place = contents->place;
    Call call(place, arguments);
    auto code = orThrow(contents->compiled->specialize(call.shapes));
    std::vector<Buffer> results;
    for (const tensor_opt::Shape &shape : code->getSignature().results)
      call.addresses.push_back(
          addressOf(results.emplace_back(makeBuffer(place, shape, nullptr))));
    toStatus(place.device ? code->runOnDevice(call.addresses.data())
                          : code->run(call.addresses.data()))
        .check();
    return results;
  });
}

StatusOr<std::vector<Literal>>
Executable::run(const std::vector<Argument> &arguments) const {
  return catching([&] {
    std::vector<Literal> results;
    if (contents->place.device) {
      for (const Buffer &buffer : *execute(arguments))
        results.push_back(*buffer.toLiteral());
      return results;
    }
    Call call(contents->place, arguments);
    auto code = orThrow(contents->compiled->specialize(call.shapes));
    for (const tensor_opt::Shape &shape : code->getSignature().results)
      call.addresses.push_back(
          results.emplace_back(allocateLiteral(shape)).data());
    toStatus(code->run(call.addresses.data())).check();
    return results;
  });
}

StatusOr<Client> Client::create(std::string_view target) {
  return catching([&] { return Client(openPlace(target)->name); });
}

static StatusOr<Executable> compileFor(std::string_view target,
                                       llvm::MemoryBufferRef source,
                                       const CompileOptions &options) {
  return catching([&] {
    Place place = *openPlace(target);
    tensor_opt::CompileOptions internal;
    internal.function = options.function;
    internal.optimize = options.optimize;
    internal.threads = options.threads;
    internal.structure = options.structure;
    internal.assumeFinite = options.assumeFinite;
    // Sizes may be specialised later, in another working directory.
    llvm::SmallString<128> cache(options.cacheDir);
    if (!cache.empty())
      std::ignore = llvm::sys::fs::make_absolute(cache);
    internal.cacheDirectory = cache.str();
    internal.customCalls = options.customCalls;
    internal.cpu = options.cpu;
    internal.target = place.target;
    return Internals::makeHandle<Executable>(
        place, orThrow(tensor_opt::Executable::compile(source, internal)));
  });
}

StatusOr<Executable> Client::compile(const Computation &computation,
                                     const CompileOptions &options) const {
  return compileFor(targetName, {computation.bytecode(), computation.name()},
                    options);
}

StatusOr<Executable> Client::compileText(std::string_view program,
                                         const CompileOptions &options) const {
  return compileFor(targetName,
                    *llvm::MemoryBuffer::getMemBufferCopy(program, "<program>"),
                    options);
}

StatusOr<Executable> Client::compileFile(const std::string &path,
                                         const CompileOptions &options) const {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return toStatus(
        fail("cannot read {0}: {1}", path, file.getError().message()));
  return compileFor(targetName, **file, options);
}

StatusOr<Buffer> Client::toDevice(const Literal &literal) const {
  return catching([&] {
    RowMajor rows(literal);
    return makeBuffer(*openPlace(targetName), rows.get().getShape(),
                      rows.get().data());
  });
}

} // namespace tensor_opt::client
