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
/// Watching for Ctrl-C costs system calls, and only longer calls need it.
static constexpr auto kInterruptibleCall = 10ms;

std::shared_ptr<const Specialization>
Function::specialize(llvm::ArrayRef<Array> arguments) const {
  llvm::SmallVector<Shape, 8> shapes;
  for (auto [array, declared] : llvm::zip(arguments, getSignature().arguments))
    shapes.push_back({declared.elementType, getSizes(array)});
  return specialize(shapes);
}

std::shared_ptr<const Specialization>
Function::specialize(llvm::ArrayRef<Shape> arguments) const {
  if (auto code = executable->findCompiled(arguments))
    return code;
  return runCompiler([&] { return executable->specialize(arguments); });
}

llvm::Error Function::run(const Specialization &code, void *const *buffers,
                          bool areOnDevice) {
  Clock::duration expected = lastCode == &code && !code.hasUnboundedLoop()
                                 ? lastTime
                                 : Clock::duration::max();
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
  llvm::Error error =
      areOnDevice ? code.runPlaced(buffers, stop) : code.run(buffers, stop);
  Clock::duration elapsed = Clock::now() - start;
  released.reset();
  interrupt.reset();
  lastCode = error ? nullptr : &code;
  lastTime = elapsed;
  return error;
}

void Function::runToEnd(const Specialization &code, void *const *buffers,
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
  std::shared_ptr<const Specialization> code = specialize(shapes);
  // Running out of memory must lose no argument.
  llvm::SmallVector<size_t> givenUp;
  llvm::scope_exit giveBack([&] {
    for (size_t donor : givenUp)
      nb::cast<DeviceArray &>(nb::handle(values[donor])).memory =
          arguments[donor]->memory;
  });
  nb::list results;
  for (auto [i, shape] : llvm::enumerate(code->getSignature().results)) {
    std::optional<size_t> donor = code->getDonor(i);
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
  runToEnd(*code, buffers.data(), /*areOnDevice=*/true);
  if (hasLoans)
    synchronize(place);
  return results.size() == 1 ? nb::object(results[0]) : nb::tuple(results);
}

nb::object Function::call(llvm::ArrayRef<PyObject *> values) {
  const Signature &signature = getSignature();
  if (values.size() != signature.arguments.size())
    raise(signature.checkArgumentCount(values.size()));
  if (executable->getPlace().device)
    if (nb::object results = callOnDevice(values))
      return results;

  llvm::SmallVector<Array, 16> arrays;
  for (size_t i = 0; i < values.size(); ++i)
    arrays.push_back(toArgument(values[i], signature, i));

  const Specialization *code = executable->getFixed();
  std::shared_ptr<const Specialization> cached;
  if (!code) {
    cached = specialize(arrays);
    code = cached.get();
  }
  for (auto [i, shape] : llvm::enumerate(code->getSignature().results)) {
    std::optional<Array> donated;
    if (std::optional<size_t> donor = code->getDonor(i))
      donated = takeDonor(llvm::ArrayRef(arrays).take_front(values.size()),
                          *donor, shape);
    arrays.push_back(donated ? std::move(*donated) : allocateResult(shape));
  }

  llvm::SmallVector<void *, 16> buffers;
  for (const Array &array : arrays)
    buffers.push_back(array.data);
  runToEnd(*code, buffers.data(), /*areOnDevice=*/false);

  auto results = llvm::MutableArrayRef(arrays).drop_front(values.size());
  if (results.size() == 1)
    return std::move(results.front().object);
  nb::object tuple = nb::steal(PyTuple_New(results.size()));
  if (!tuple)
    throw nb::python_error();
  for (size_t i = 0; i < results.size(); ++i)
    PyTuple_SetItem(tuple.ptr(), i, results[i].object.release().ptr());
  return tuple;
}

std::string Function::report(llvm::ArrayRef<PyObject *> values) const {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (const Specialization *code = executable->getFixed()) {
    code->printReport(os);
    return text;
  }
  if (values.size() != getSignature().arguments.size())
    raise(getSignature().checkArgumentCount(values.size()));
  llvm::SmallVector<Array> arrays;
  for (auto [i, value] : llvm::enumerate(values))
    arrays.push_back(toArgument(value, getSignature(), i));
  specialize(arrays)->printReport(os);
  return text;
}
