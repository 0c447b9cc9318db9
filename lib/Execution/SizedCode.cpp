//===- SizedCode.cpp - Machine code, with the sizes to run it at ----------===//

#include "Execution/SizedCode.h"

#include "Compiler/Compilation.h"
#include "Runtime/Context.h"

using namespace tensor_opt;

SizedCode::SizedCode(std::shared_ptr<const MachineCode> specialized)
    : code(std::move(specialized)),
      workspaceBytes(
          code->getNative().entry.getWorkspaceBytes(code->getThreads())) {}

std::optional<SizedCode>
SizedCode::fit(const std::shared_ptr<const MachineCode> &general,
               llvm::ArrayRef<int64_t> given, const char **refusal) {
  auto refuse = [&](const char *message) {
    if (refusal)
      *refusal = message;
    return std::nullopt;
  };
  SizedCode sized;
  sized.table.resize(general->getNative().entry.sizeCount);
  if (const char *message =
          general->computeSizes(given.data(), sized.table.data()))
    return refuse(message);

  sized.results.reserve(general->getSignature().results.size());
  const int64_t *next = sized.table.data() + TOPT_RESULT_SIZES;
  for (const Shape &declared : general->getSignature().results) {
    sized.results.push_back(
        {declared.elementType, Dims(next, next + declared.rank())});
    next += declared.rank();
    if (!countBytes(sized.results.back()))
      return refuse("a result is too large for any memory");
  }
  sized.code = general;
  sized.given.assign(given.begin(), given.end());
  sized.workspaceBytes =
      mlir::topt::EntryPoint{.arenaBytes = sized.table[TOPT_ARENA_BYTES],
                             .scratchBytes = sized.table[TOPT_SCRATCH_BYTES]}
          .getWorkspaceBytes(general->getThreads());
  return sized;
}

SizedCode::Buffers SizedCode::copyBuffers(void *const *buffers) const {
  const Signature &signature = code->getSignature();
  return {buffers,
          buffers + signature.arguments.size() + signature.results.size()};
}

llvm::Error SizedCode::copyDonors(void *const *buffers) const {
  for (auto [result, donor] : llvm::enumerate(code->donors))
    if (void *to = buffers[code->getSignature().arguments.size() + result];
        donor && to != buffers[*donor])
      if (llvm::Error error = getPlace().copy(
              to, buffers[*donor], *countBytes(getResults()[result])))
        return error;
  return llvm::Error::success();
}

llvm::Error SizedCode::call(runtime::Context &context, Buffers &buffers,
                            const volatile int32_t *stop) const {
  if (llvm::Error error = copyDonors(buffers.data()))
    return error;
  code->insertBound(buffers);
  if (code->isGeneral())
    buffers.push_back(const_cast<int64_t *>(table.data()));
  return code->call(context, buffers.data(), workspaceBytes, stop);
}

llvm::Error SizedCode::run(void *const *buffers,
                           const volatile int32_t *stop) const {
  if (getPlace().device)
    return runStaged(buffers, stop);
  runtime::Context context(code->getThreads(), stop);
  Buffers all = copyBuffers(buffers);
  return call(context, all, stop);
}
