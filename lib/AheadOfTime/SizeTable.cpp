//===- SizeTable.cpp - Code that asks general code about sizes ------------===//

#include "AheadOfTime/SizeTable.h"

#include "TensorOpt/Runtime/ABI.h"

using namespace llvm;
using namespace tensor_opt;

size_t tensor_opt::countGivenSizes(const Signature &signature) {
  size_t total = 0;
  for (const Shape &shape : signature.arguments)
    total += count(shape.sizes, Shape::kDynamic);
  return total;
}

SizeTable::SizeTable(IRBuilder<> &b, const CFunction &function,
                     Function &computeSizes)
    : b(b), function(function) {
  Type *size = b.getInt64Ty();
  size_t givenCount = countGivenSizes(function.signature);
  Value *given = b.CreateAlloca(ArrayType::get(size, givenCount));
  table = b.CreateAlloca(ArrayType::get(size, function.entry.sizeCount));
  for (size_t i : seq(givenCount))
    b.CreateStore(b.GetInsertBlock()->getParent()->getArg(i),
                  b.CreateConstGEP1_64(size, given, i));
  refusal = b.CreateCall(&computeSizes, {given, table});
}

Value *SizeTable::load(size_t position) const {
  return b.CreateLoad(b.getInt64Ty(),
                      b.CreateConstGEP1_64(b.getInt64Ty(), table, position));
}

Value *SizeTable::getResultSize(size_t result, size_t dimension) const {
  size_t position = TOPT_RESULT_SIZES + dimension;
  for (const Shape &earlier :
       ArrayRef(function.signature.results).take_front(result))
    position += earlier.rank();
  return load(position);
}

Value *SizeTable::getResultBytes(size_t result) const {
  const Shape &shape = function.signature.results[result];
  Value *bytes = b.getInt64(infoOf(shape).bytes);
  for (size_t dimension : seq(shape.sizes.size()))
    bytes = b.CreateMul(bytes, getResultSize(result, dimension));
  return bytes;
}

Value *SizeTable::getWorkspaceBytes() const {
  constexpr uint64_t kAlignment = TOPT_WORKSPACE_ALIGNMENT;
  auto widen = [&](Value *value) {
    return b.CreateZExt(value, b.getInt128Ty());
  };
  Value *scratch = b.CreateMul(widen(load(TOPT_SCRATCH_BYTES)),
                               widen(b.getInt64(function.threads)));
  Value *bytes = b.CreateAdd(widen(load(TOPT_ARENA_BYTES)), scratch);
  Type *size = b.getIntPtrTy(b.GetInsertBlock()->getDataLayout());
  bytes = b.CreateBinaryIntrinsic(Intrinsic::umax, bytes,
                                  widen(b.getInt64(kAlignment)));
  bytes = b.CreateBinaryIntrinsic(Intrinsic::umin, bytes,
                                  widen(Constant::getAllOnesValue(size)));
  return b.CreateTrunc(bytes, size);
}
