//===- C.cpp - The client, for C ------------------------------------------===//

#include "TensorOpt-c/Client.h"
#include "TensorOpt/Client/Client.h"

#include "llvm/Support/FormatVariadic.h"

#include <cstring>

using namespace tensor_opt::client;

struct ToptError {
  Status status;
};
struct ToptArray {
  Literal literal;
};
struct ToptExecutable {
  Executable executable;
  std::vector<int> donated;
};

static_assert(int(TOPT_F8E8M0FNU) == int(F8E8M0FNU));
static_assert(int(TOPT_EXECUTION_FAILED) == int(Status::Code::ExecutionFailed));

/// No exception may pass into C.
template <typename Body>
static ToptError *guard(const Body &body) {
  try {
    body();
    return nullptr;
  } catch (const Error &error) {
    return new ToptError{error.status()};
  } catch (const std::bad_alloc &error) {
    return new ToptError{{Status::Code::OutOfMemory, error.what()}};
  } catch (const std::exception &error) {
    return new ToptError{{Status::Code::InvalidArgument, error.what()}};
  }
}

template <typename... Args>
static void require(bool condition, const char *format, const Args &...args) {
  if (!condition)
    throw std::invalid_argument(llvm::formatv(format, args...));
}

static ToptShape view(const Shape &shape) {
  return {ToptElementType(shape.elementType), shape.sizes.size(),
          shape.sizes.data()};
}

static Shape convert(const ToptShape &shape) {
  require(unsigned(shape.element_type) <= TOPT_F8E8M0FNU,
          "{0} is not an element type", int(shape.element_type));
  require(shape.sizes || shape.rank == 0, "a shape of rank {0} needs sizes",
          shape.rank);
  return {ElementType(shape.element_type),
          Dims(shape.sizes, shape.sizes + shape.rank)};
}

static std::vector<Shape> convert(const ToptShape *shapes, size_t count) {
  require(shapes || count == 0, "the shapes are null, but their count is {0}",
          count);
  std::vector<Shape> converted;
  converted.reserve(count);
  for (size_t i = 0; i < count; ++i)
    converted.push_back(convert(shapes[i]));
  return converted;
}

ToptErrorCode topt_error_code(const ToptError *error) {
  return ToptErrorCode(error->status.code());
}

const char *topt_error_message(const ToptError *error) {
  return error->status.message().c_str();
}

void topt_error_destroy(ToptError *error) { delete error; }

ToptError *topt_array_create(ToptShape shape, const void *elements,
                             ToptArray **array) {
  *array = nullptr;
  return guard([&] {
    Literal literal(convert(shape));
    if (elements)
      std::memcpy(literal.data(), elements, literal.byteSize());
    *array = new ToptArray{std::move(literal)};
  });
}

ToptShape topt_array_shape(const ToptArray *array) {
  return view(array->literal.shape());
}

void *topt_array_data(ToptArray *array) { return array->literal.data(); }
void topt_array_destroy(ToptArray *array) { delete array; }

static CompileOptions convert(const ToptCompileOptions &given) {
  CompileOptions options{.function = given.function ? given.function : "",
                         .optimize = !given.no_optimize,
                         .threads = given.threads,
                         .structure = !given.no_structure,
                         .assumeFinite = given.assume_finite,
                         .cacheDir = given.cache_dir ? given.cache_dir : "",
                         .cpu = given.cpu ? given.cpu : "",
                         .schedules = given.schedules ? given.schedules : "",
                         .lineTables = given.line_tables};
  require(given.donated_arguments || given.donated_argument_count == 0,
          "donated_arguments is null, but their count is {0}",
          given.donated_argument_count);
  options.donatedArguments.assign(given.donated_arguments,
                                  given.donated_arguments +
                                      given.donated_argument_count);
  for (size_t i = 0; i < given.custom_call_count; ++i) {
    auto [name, function] = given.custom_calls[i];
    require(name && function, "custom call {0} needs a name and a function", i);
    options.customCalls[name] = function;
  }
  for (Shape &shape : convert(given.estimates, given.estimate_count))
    options.estimates.push_back(std::move(shape.sizes));
  return options;
}

static BoundArguments readBound(const Client &client,
                                const ToptCompileOptions &given) {
  require(given.bound_arguments || given.bound_argument_count == 0,
          "bound_arguments is null, but their count is {0}",
          given.bound_argument_count);
  std::map<std::string, std::map<std::string, Buffer>> files;
  auto read = [&](const ToptBoundArgument &one) {
    if (one.array)
      return *client.toDevice(one.array->literal);
    require(one.file && one.name,
            "bound argument {0} needs an array, or a file and a name",
            one.number);
    auto [file, isNew] = files.try_emplace(one.file);
    if (isNew)
      file->second = *client.loadSafetensors(one.file);
    require(file->second.contains(one.name), "{0} has no array '{1}'", one.file,
            one.name);
    return file->second.at(one.name);
  };
  BoundArguments bound;
  for (size_t i = 0; i < given.bound_argument_count; ++i) {
    const ToptBoundArgument &one = given.bound_arguments[i];
    require(bound.emplace(one.number, read(one)).second,
            "argument {0} is bound twice", one.number);
  }
  return bound;
}

ToptError *topt_compile(const char *program, size_t size,
                        const ToptCompileOptions *options,
                        ToptExecutable **executable) {
  *executable = nullptr;
  return guard([&] {
    ToptCompileOptions given{};
    if (options) {
      // Each size that the structure has had.
      constexpr size_t kSizes[] = {
          offsetof(ToptCompileOptions, cpu),
          offsetof(ToptCompileOptions, donated_arguments),
          offsetof(ToptCompileOptions, schedules),
          offsetof(ToptCompileOptions, estimates),
          offsetof(ToptCompileOptions, line_tables),
          offsetof(ToptCompileOptions, bound_arguments),
          sizeof(given)};
      require(llvm::is_contained(kSizes, options->struct_size),
              "the options' struct_size must be {0}, but is {1}", sizeof(given),
              options->struct_size);
      std::memcpy(&given, options, options->struct_size);
    }
    Client client = *Client::create(given.target ? given.target : "cpu");
    CompileOptions converted = convert(given);
    BoundArguments bound = readBound(client, given);
    Executable compiled =
        *client.compileText({program, size}, converted, bound);
    for (int &donated : converted.donatedArguments)
      donated -= int(std::distance(bound.begin(), bound.lower_bound(donated)));
    *executable = new ToptExecutable{compiled, converted.donatedArguments};
  });
}

void topt_executable_destroy(ToptExecutable *executable) { delete executable; }

size_t topt_parameter_count(const ToptExecutable *executable) {
  return executable->executable.parameterShapes().size();
}

size_t topt_result_count(const ToptExecutable *executable) {
  return executable->executable.resultShapes().size();
}

ToptShape topt_parameter_shape(const ToptExecutable *executable, size_t index) {
  return view(executable->executable.parameterShapes()[index]);
}

ToptShape topt_result_shape(const ToptExecutable *executable, size_t index) {
  return view(executable->executable.resultShapes()[index]);
}

ToptError *topt_executable_specialize(const ToptExecutable *executable,
                                      const ToptShape *arguments,
                                      size_t argumentCount) {
  return guard([&] {
    executable->executable.specialize(convert(arguments, argumentCount))
        .check();
  });
}

bool topt_executable_is_general(const ToptExecutable *executable,
                                const ToptShape *arguments,
                                size_t argumentCount) {
  if (!arguments)
    return executable->executable.isGeneral();
  bool isGeneral = false;
  // Shapes that make no sense run no code at all.
  topt_error_destroy(guard([&] {
    isGeneral =
        executable->executable.isGeneral(convert(arguments, argumentCount));
  }));
  return isGeneral;
}

ToptError *topt_run(const ToptExecutable *executable,
                    ToptArray *const *arguments, size_t argumentCount,
                    ToptArray **results, size_t resultCount) {
  return guard([&] {
    size_t count = topt_result_count(executable);
    require(count == resultCount,
            "the number of results is {0}, but there is room for {1}", count,
            resultCount);
    std::vector<Argument> literals;
    for (size_t i = 0; i < argumentCount; ++i) {
      require(arguments[i], "argument {0} is null", i);
      literals.emplace_back(arguments[i]->literal);
    }
    for (size_t donated : executable->donated)
      if (donated < argumentCount)
        literals[donated] = Argument::donate(arguments[donated]->literal);
    for (Literal &result : *executable->executable.run(literals))
      *results++ = new ToptArray{std::move(result)};
  });
}
