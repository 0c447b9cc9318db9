//===- Client.cpp - Compiling and running programs ------------------------===//

#include "API/Internals.h"
#include "Client/Executable.h"

#include "llvm/Support/MemoryBuffer.h"

namespace tensor_opt::client {

struct Buffer::Contents {
  /// Row-major.
  Literal literal;
};

const Shape &Buffer::shape() const { return contents->literal.shape(); }

StatusOr<Literal> Buffer::toLiteral(Layout layout) const {
  return catching([&] { return contents->literal.relayout(layout); });
}

struct Executable::Contents {
  explicit Contents(std::unique_ptr<tensor_opt::Executable> compiled)
      : compiled(std::move(compiled)) {
    const Signature &signature = this->compiled->getSignature();
    llvm::append_range(parameters,
                       llvm::map_range(signature.arguments, toPublic));
    llvm::append_range(results, llvm::map_range(signature.results, toPublic));
  }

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

StatusOr<std::vector<Literal>>
Executable::run(const std::vector<Argument> &arguments) const {
  return catching([&] {
    std::vector<RowMajor> arrays;
    llvm::SmallVector<tensor_opt::Shape, 8> shapes;
    llvm::SmallVector<void *, 16> buffers;
    for (Argument argument : arguments) {
      const Buffer *buffer = Internals::bufferOf(argument);
      const tensor_opt::Literal &array =
          arrays
              .emplace_back(buffer ? Internals::contentsOf(*buffer).literal
                                   : *Internals::literalOf(argument))
              .get();
      shapes.push_back(array.getShape());
      buffers.push_back(array.data());
    }
    auto code = orThrow(contents->compiled->specialize(shapes));
    std::vector<Literal> results;
    for (const tensor_opt::Shape &shape : code->getSignature().results) {
      results.push_back(
          Internals::toLiteral(orThrow(tensor_opt::Literal::allocate(shape))));
      buffers.push_back(results.back().data());
    }
    toStatus(code->run(buffers.data())).check();
    return results;
  });
}

StatusOr<std::vector<Buffer>>
Executable::execute(const std::vector<Argument> &arguments) const {
  return catching([&] {
    std::vector<Buffer> buffers;
    for (Literal &result : run(arguments).value())
      buffers.push_back(Internals::makeHandle<Buffer>(std::move(result)));
    return buffers;
  });
}

StatusOr<Client> Client::create(std::string_view target) {
  if (target == "gpu-sim" || target == "cuda")
    return Status(Status::Code::Unavailable, "this build has no GPU targets");
  if (target != "cpu")
    return toStatus(
        fail("the target must be cpu, gpu-sim or cuda, but is '{0}'", target));
  return Client(std::string(target));
}

static StatusOr<Executable> compileSource(llvm::MemoryBufferRef source,
                                          const CompileOptions &options) {
  tensor_opt::CompileOptions internal;
  internal.function = options.function;
  internal.optimize = options.optimize;
  internal.threads = options.threads;
  internal.customCalls = options.customCalls;
  auto compiled = tensor_opt::Executable::compile(source, std::move(internal));
  if (!compiled)
    return toStatus(compiled.takeError());
  return Internals::makeHandle<Executable>(std::move(*compiled));
}

StatusOr<Executable> Client::compile(const Computation &computation,
                                     const CompileOptions &options) const {
  return compileSource({computation.bytecode(), computation.name()}, options);
}

StatusOr<Executable> Client::compileText(std::string_view program,
                                         const CompileOptions &options) const {
  return compileSource(
      *llvm::MemoryBuffer::getMemBufferCopy(program, "<program>"), options);
}

StatusOr<Executable> Client::compileFile(const std::string &path,
                                         const CompileOptions &options) const {
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return toStatus(
        fail("cannot read {0}: {1}", path, file.getError().message()));
  return compileSource(**file, options);
}

StatusOr<Buffer> Client::toDevice(const Literal &literal) const {
  return catching([&] {
    return Internals::makeHandle<Buffer>(literal.relayout(Layout::RowMajor));
  });
}

} // namespace tensor_opt::client
