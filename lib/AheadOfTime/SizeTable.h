//===- SizeTable.h - Code that asks general code about sizes --------------===//

#ifndef TENSOROPT_AHEADOFTIME_SIZETABLE_H
#define TENSOROPT_AHEADOFTIME_SIZETABLE_H

#include "AheadOfTime/CFunction.h"

#include "llvm/IR/IRBuilder.h"

namespace tensor_opt {

/// What a `ToptSizes` gives, on the stack of the function that is being built.
class SizeTable {
public:
  /// Emits the call of `computeSizes`, on the first arguments of the function.
  SizeTable(llvm::IRBuilder<> &b, const CFunction &function,
            llvm::Function &computeSizes);

  llvm::Value *getAddress() const { return table; }
  /// Null, or the message. The rest is valid only after null.
  llvm::Value *getRefusal() const { return refusal; }

  llvm::Value *getResultSize(size_t result, size_t dimension) const;
  llvm::Value *getResultBytes(size_t result) const;
  /// A `size_t` that is never 0, and the largest one in place of an overflow.
  llvm::Value *getWorkspaceBytes() const;

private:
  llvm::Value *load(size_t position) const;

  llvm::IRBuilder<> &b;
  const CFunction &function;
  llvm::Value *table, *refusal;
};

/// The number of `?`s in the arguments.
size_t countGivenSizes(const Signature &signature);

} // namespace tensor_opt

#endif // TENSOROPT_AHEADOFTIME_SIZETABLE_H
