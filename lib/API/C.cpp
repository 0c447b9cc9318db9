//===- C.cpp - The client, for C ------------------------------------------===//

#include "TensorOpt-c/Client.h"
#include "TensorOpt/Client/Client.h"

#include <cstring>

using namespace tensor_opt::client;

struct ToptError {
  std::string message;
};
struct ToptArray {
  Literal literal;
};
struct ToptExecutable {
  Executable executable;
};

static_assert(int(TOPT_C128) == int(C128));

/// No exception may pass into C.
template <typename Body>
static ToptError *guard(const Body &body) {
  try {
    body();
    return nullptr;
  } catch (const std::exception &error) {
    return new ToptError{error.what()};
  }
}

static ToptShape view(const Shape &shape) {
  return {ToptElementType(shape.elementType), shape.sizes.size(),
          shape.sizes.data()};
}

const char *topt_error_message(const ToptError *error) {
  return error->message.c_str();
}

void topt_error_destroy(ToptError *error) { delete error; }

ToptError *topt_array_create(ToptShape shape, const void *elements,
                             ToptArray **array) {
  *array = nullptr;
  return guard([&] {
    Literal literal({ElementType(shape.element_type),
                     Dims(shape.sizes, shape.sizes + shape.rank)});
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

ToptError *topt_compile(const char *program, size_t size, const char *function,
                        const char *target, int threads,
                        ToptExecutable **executable) {
  *executable = nullptr;
  return guard([&] {
    CompileOptions options{.function = function ? function : "",
                           .threads = threads};
    Client client = *Client::create(target ? target : "cpu");
    *executable =
        new ToptExecutable{*client.compileText({program, size}, options)};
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

ToptError *topt_run(const ToptExecutable *executable,
                    ToptArray *const *arguments, size_t argumentCount,
                    ToptArray **results, size_t resultCount) {
  return guard([&] {
    if (size_t count = topt_result_count(executable); count != resultCount)
      throw std::invalid_argument(
          "the number of results is " + std::to_string(count) +
          ", but there is room for " + std::to_string(resultCount));
    std::vector<Argument> literals;
    for (size_t i = 0; i < argumentCount; ++i)
      literals.emplace_back(arguments[i]->literal);
    for (Literal &result : *executable->executable.run(literals))
      *results++ = new ToptArray{std::move(result)};
  });
}
