//===- Specializations.cpp - Code for single sets of sizes ----------------===//

#include "Execution/Specializations.h"

using namespace tensor_opt;

static auto hasSizes(llvm::ArrayRef<int64_t> given) {
  return [given](const auto &entry) { return given.equals(entry.given); };
}

Specializations::Code
Specializations::findRequested(llvm::ArrayRef<int64_t> given) const {
  auto found = std::find_if(firstRequested.load(std::memory_order_acquire),
                            requested.cend(), hasSizes(given));
  return found == requested.cend() ? nullptr : found->code;
}

void Specializations::addRequested(llvm::ArrayRef<int64_t> given, Code code) {
  requested.push_front({GivenSizes(given), std::move(code)});
  firstRequested.store(requested.cbegin(), std::memory_order_release);
}

Specializations::Code
Specializations::findRecent(llvm::ArrayRef<int64_t> given) {
  std::lock_guard lock(mutex);
  auto found = llvm::find_if(recent, hasSizes(given));
  if (found == recent.end())
    return nullptr;
  recent.splice(recent.begin(), recent, found);
  return found->code;
}

void Specializations::addRecent(llvm::ArrayRef<int64_t> given, Code code) {
  std::lock_guard lock(mutex);
  recent.push_front({GivenSizes(given), std::move(code)});
  if (recent.size() > kMaxRecent)
    recent.pop_back();
}
