//===- Function.cpp - A compiled program as a Python callable -------------===//

#include "Function.h"

#include "Arrays.h"
#include "Compiler/Compilation.h"
#include "Compiling.h"
#include "DeviceArray.h"
#include "Errors.h"
#include "Interrupt.h"

#include "llvm/ADT/ScopeExit.h"

using namespace tensor_opt;
using namespace tensor_opt::python;
using namespace std::chrono_literals;
namespace nb = nanobind;

/// Getting the GIL back from a busy thread takes milliseconds, so a call that
/// is shorter than this keeps it.
static constexpr auto kBriefCall = 20us;

SizedCode Function::prepare(llvm::ArrayRef<Array> arguments) const {
  GivenSizes given;
  for (auto [array, declared] : llvm::zip(arguments, getSignature().arguments))
    appendGivenSizes(declared, getSizes(array), given);
  if (std::optional<SizedCode> code = executable->findCompiled(given))
    return std::move(*code);
  return prepare(getSignature().getArgumentsAt(given));
}

SizedCode Function::prepare(llvm::ArrayRef<Shape> arguments) const {
  llvm::Expected<GivenSizes> given = getSignature().getGivenSizes(arguments);
  if (!given)
    raise(given.takeError());
  if (std::optional<SizedCode> code = executable->findCompiled(*given))
    return std::move(*code);
  return runCompiler([&] { return executable->prepare(arguments); });
}

bool Function::Timed::covers(const SizedCode &other) const {
  return code == &other.getCode() &&
         llvm::equal(given, other.getGivenSizes(), std::greater_equal());
}

llvm::Error Function::run(const SizedCode &sized, void *const *buffers,
                          bool areOnDevice) {
  const MachineCode &code = sized.getCode();
  Clock::duration expected = last.covers(sized) && !code.hasUnboundedLoop()
                                 ? last.time
                                 : Clock::duration::max();
  auto execute = [&](const volatile int32_t *stop) {
    return areOnDevice ? sized.runPlaced(buffers, stop)
                       : sized.run(buffers, stop);
  };
  if (expected < kBriefCall && untimedCalls > 0) {
    --untimedCalls;
    return execute(nullptr);
  }
  std::optional<InterruptScope> interrupt;
  if (expected >= kInterruptibleCall)
    interrupt.emplace(code.hasDonors() ||
                              !code.getNative().hostFunctions.empty()
                          ? InterruptScope::Restart::Impossible
                          : InterruptScope::Restart::Possible);
  const volatile int32_t *stop = interrupt ? interrupt->getFlag() : nullptr;
  std::optional<nb::gil_scoped_release> released;
  if (expected >= kBriefCall)
    released.emplace();

  Clock::time_point start = Clock::now();
  llvm::Error error = execute(stop);
  Clock::duration elapsed = Clock::now() - start;
  released.reset();
  interrupt.reset();
  // Reading the clock would be a tenth of such a call.
  untimedCalls = elapsed < std::chrono::microseconds(1) ? 3 : 0;
  // A brief call goes on vouching for all smaller sizes.
  if (error)
    last.code = nullptr;
  else if (std::max(expected, elapsed) >= kBriefCall)
    last = {&code, GivenSizes(sized.getGivenSizes()), elapsed};
  return error;
}

void Function::runToEnd(const SizedCode &code, void *const *buffers,
                        bool areOnDevice) {
  while (llvm::Error error = run(code, buffers, areOnDevice))
    raiseOrStartAgain(std::move(error));
}

nb::object Function::callOnDevice(llvm::ArrayRef<PyObject *> values) {
  const Place &place = executable->getPlace();
  llvm::SmallVector<std::optional<DeviceArray>, 8> arguments;
  for (PyObject *value : values)
    arguments.push_back(DeviceArray::borrow(place, value));
  if (llvm::none_of(arguments, [](const auto &a) { return a.has_value(); }))
    return {};

  llvm::SmallVector<Shape, 8> shapes;
  llvm::SmallVector<void *, 16> buffers;
  bool hasLoans = false;
  for (auto [index, argument] : llvm::enumerate(arguments)) {
    if (!argument) {
      Array array = toArgument(values[index], getSignature(), index);
      Shape shape{getSignature().arguments[index].elementType, getSizes(array)};
      argument = DeviceArray::allocate(place, shape, array.data);
    }
    shapes.push_back(argument->shape);
    buffers.push_back(argument->memory.get());
    hasLoans |= argument->isLent;
  }
  SizedCode code = prepare(shapes);
  // Running out of memory must lose no argument.
  llvm::SmallVector<size_t> givenUp;
  llvm::scope_exit giveBack([&] {
    for (size_t donor : givenUp)
      nb::cast<DeviceArray &>(nb::handle(values[donor])).memory =
          arguments[donor]->memory;
  });
  nb::list results;
  for (auto [i, shape] : llvm::enumerate(code.getResults())) {
    std::optional<size_t> donor = code.getCode().getDonor(i);
    bool isOurs =
        donor && DeviceArray::giveUp(values[*donor], *arguments[*donor]);
    if (isOurs)
      givenUp.push_back(*donor);
    DeviceArray result =
        isOurs ? DeviceArray{{place, shape, arguments[*donor]->memory}}
               : DeviceArray::allocate(place, shape);
    buffers.push_back(result.memory.get());
    results.append(std::move(result));
  }
  giveBack.release();
  // Kernels read what is lent until they end, also if the call is interrupted.
  llvm::scope_exit drain([&] {
    nb::gil_scoped_release unlocked;
    if (hasLoans)
      llvm::consumeError(place.synchronize());
  });
  runToEnd(code, buffers.data(), /*areOnDevice=*/true);
  drain.release();
  if (hasLoans)
    synchronize(place);
  return results.size() == 1 ? nb::object(results[0]) : nb::tuple(results);
}

void Function::toArguments(llvm::ArrayRef<PyObject *> values,
                           llvm::SmallVectorImpl<Array> &arrays) const {
  for (auto [i, value] : llvm::enumerate(values))
    arrays.push_back(toArgument(value, getSignature(), i));
}

/// `arrays` has the arguments, and gets the results after them.
nb::object Function::callOnHost(const SizedCode &code,
                                llvm::SmallVectorImpl<Array> &arrays) {
  size_t argumentCount = arrays.size();
  for (auto [i, shape] : llvm::enumerate(code.getResults())) {
    std::optional<Array> donated;
    if (std::optional<size_t> donor = code.getCode().getDonor(i))
      donated = takeDonor(llvm::ArrayRef(arrays).take_front(argumentCount),
                          *donor, shape);
    arrays.push_back(donated ? std::move(*donated) : allocateResult(shape));
  }

  llvm::SmallVector<void *, 16> buffers;
  for (const Array &array : arrays)
    buffers.push_back(array.data);
  runToEnd(code, buffers.data(), /*areOnDevice=*/false);

  auto results = llvm::MutableArrayRef(arrays).drop_front(argumentCount);
  if (results.size() == 1)
    return std::move(results.front().object);
  nb::object tuple = nb::steal(PyTuple_New(results.size()));
  if (!tuple)
    throw nb::python_error();
  for (size_t i = 0; i < results.size(); ++i)
    PyTuple_SetItem(tuple.ptr(), i, results[i].object.release().ptr());
  return tuple;
}

nb::object Function::call(llvm::ArrayRef<PyObject *> values) {
  if (values.size() != getSignature().arguments.size())
    raise(getSignature().checkArgumentCount(values.size()));
  if (executable->getPlace().device)
    if (nb::object results = callOnDevice(values))
      return results;

  llvm::SmallVector<Array, 16> arrays;
  toArguments(values, arrays);
  if (const SizedCode *fixed = executable->getFixed())
    return callOnHost(*fixed, arrays);
  return callOnHost(prepare(arrays), arrays);
}

std::string Function::report(llvm::ArrayRef<PyObject *> values) const {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (values.empty() || executable->getFixed()) {
    executable->printReport(os);
    return text;
  }
  if (values.size() != getSignature().arguments.size())
    raise(getSignature().checkArgumentCount(values.size()));
  llvm::SmallVector<Array> arrays;
  toArguments(values, arrays);
  prepare(arrays).printReport(os);
  return text;
}
