//===- Binding.cpp - Code with arguments that do not change ---------------===//

#include "Compiler/Compilation.h"
#include "Execution/MachineCode.h"
#include "Runtime/Context.h"
#include "Runtime/Memory.h"
#include "Support/Stop.h"

using namespace tensor_opt;

llvm::Expected<std::shared_ptr<MachineCode>>
MachineCode::prepare(llvm::ArrayRef<void *> values) const {
  std::shared_ptr<MachineCode> copy(new MachineCode(*this));
  const mlir::topt::EntryPoint &point = native->entry;
  if (point.prepared.empty())
    return copy;
  auto lackMemory = [&] {
    return fail(Failure::Kind::OutOfMemory,
                "not enough memory: @{0} needs {1:N} bytes for what follows "
                "from its bound arguments",
                signature.name, llvm::sum_of(point.prepared));
  };
  llvm::SmallVector<void *> buffers(values);
  for (int64_t bytes : point.prepared) {
    copy->prepared.emplace_back(runtime::Buffer(runtime::allocate(bytes)));
    if (!buffers.emplace_back(copy->prepared.back().get()))
      return lackMemory();
  }
  runtime::Buffer workspace(
      runtime::allocate(point.getPreparationWorkspaceBytes(threads)));
  if (!workspace)
    return lackMemory();

  runtime::IeeeModeScope ieee;
  runtime::Context context(threads, mlir::topt::StopScope::getFlag());
  native->code->getPreparation()(&context, buffers.data(), workspace.get());
  if (llvm::Error error = mlir::topt::orStopped())
    return error;
  if (const char *message = context.getFailure())
    return fail(Failure::Kind::Execution, "{0}", message);
  return copy;
}

llvm::Expected<std::shared_ptr<MachineCode>>
MachineCode::bind(const BoundArrays &arrays) const {
  auto copy = prepare(llvm::map_to_vector(
      arrays, [](const auto &entry) { return entry.second.memory.get(); }));
  if (!copy)
    return copy;
  auto numbers = llvm::to_vector(llvm::make_first_range(arrays));
  (*copy)->bound = arrays;
  (*copy)->signature = signature.without(numbers);
  for (std::optional<size_t> &donor : (*copy)->donors)
    if (donor)
      *donor -= llvm::lower_bound(numbers, int(*donor)) - numbers.begin();
  return copy;
}

void MachineCode::insertBound(llvm::SmallVectorImpl<void *> &buffers) const {
  if (bound.empty() && prepared.empty())
    return;
  llvm::SmallVector<void *, 32> given(buffers.begin(), buffers.end());
  llvm::ArrayRef<void *> rest = given;
  buffers.clear();
  auto next = bound.begin();
  for (int number : llvm::seq(int(signature.arguments.size() + bound.size())))
    buffers.push_back(next != bound.end() && next->first == number
                          ? next++->second.memory.get()
                          : rest.consume_front());
  for (const std::shared_ptr<void> &buffer : prepared)
    buffers.push_back(buffer.get());
  llvm::append_range(buffers, rest);
}
