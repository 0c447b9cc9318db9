//===- SizeTable.cpp - The open sizes that a program reads ----------------===//

#include "Target/CPU/LLVM/SizeTable.h"
#include "Dialect/Marks.h"
#include "Support/Emitter.h"
#include "Target/CPU/LLVM/Pointers.h"
#include "TensorOpt/Runtime/ABI.h"

using namespace mlir;
using namespace mlir::topt;

SizeTable::SizeTable(kernel::OpenSizesAttr open)
    : open(open), entries(TOPT_RESULT_SIZES) {
  llvm::append_range(entries, open.getResults().getSizes());
}

unsigned SizeTable::add(const Size &size) {
  auto [found, isNew] = positions.try_emplace(size, entries.size());
  if (isNew)
    entries.push_back(size);
  return found->second;
}

namespace {

/// Emits sizes as `i64`s, with no branch, and notes whether any overflows.
class SizeEmitter {
public:
  explicit SizeEmitter(Emitter &e)
      : e(e), overflows(e.constant(e.getI1Type(), 0)) {}
  Scalar emit(const Size &size);

  /// By their numbers.
  Scalars symbols;
  Emitter &e;
  Scalar overflows;

private:
  Scalar compute(const Size &size);
  Scalar compute(const Size::Symbol &symbol);
  template <typename Op>
  Scalar emitChecked(Scalar lhs, Scalar rhs) {
    auto pair = LLVM::LLVMStructType::getLiteral(
        e.getContext(), {lhs.getType(), e.getI1Type()});
    Value result = Op::create(e, pair, lhs, rhs);
    overflows = overflows | e.wrap(LLVM::ExtractValueOp::create(e, result, 1));
    return e.wrap(LLVM::ExtractValueOp::create(e, result, 0));
  }

  std::map<Size, Scalar, Size::Less> known;
};

} // namespace

Scalar SizeEmitter::emit(const Size &size) {
  auto found = known.find(size);
  return found != known.end()
             ? found->second
             : known.emplace(size, compute(size)).first->second;
}

Scalar SizeEmitter::compute(const Size::Symbol &symbol) {
  using enum Size::Symbol::Kind;
  if (symbol.kind == Given)
    return symbols[symbol.number];
  Scalar lhs = emit(symbol.lhs), rhs = emit(symbol.rhs);
  if (symbol.kind != Quotient)
    return symbol.kind == Minimum ? minimum(lhs, rhs) : maximum(lhs, rhs);
  rhs = maximum(rhs, 1);
  Scalar quotient = lhs / rhs;
  return select(lhs % rhs < 0, quotient - 1, quotient);
}

Scalar SizeEmitter::compute(const Size &size) {
  ArrayRef<Size::Monomial> monomials = size.getMonomials();
  if (monomials.empty())
    return e.constant(e.getI64Type(), size.getKnown());
  Size last(monomials.back().symbols.back());
  if (size == last)
    return compute(*monomials.back().symbols.back());
  Size term = multiplyAll(llvm::to_vector_of<Size>(monomials.back().symbols)) *
              monomials.back().coefficient;
  Scalar first = emit(size == term ? *term.divideExactly(last) : size - term);
  return size == term
             ? emitChecked<LLVM::SMulWithOverflowOp>(first, emit(last))
             : emitChecked<LLVM::SAddWithOverflowOp>(first, emit(term));
}

void SizeTable::emitFunction(Location loc, const Twine &name,
                             SymbolTable &symbols) const {
  PointerBuilder b(loc, loc.getContext());
  Type pointer = b.getPointerType(), i64 = b.getI64Type();
  auto function = func::FuncOp::create(
      b, name.str(), b.getFunctionType({pointer, pointer}, pointer));
  symbols.insert(function);
  Block *body = function.addEntryBlock();
  b.setInsertionPointToEnd(body);
  Emitter e(loc, b);
  SizeEmitter sizes(e);

  // In the order in which they are reported.
  SmallVector<std::pair<Scalar, StringRef>> faults;
  auto messages =
      llvm::to_vector(open.getMessages().getAsValueRange<StringAttr>());
  ArrayRef<Size> wanted = open.getGiven().getSizes();
  Scalars given;
  for (auto [number, size] : llvm::enumerate(wanted)) {
    given.push_back(e.wrap(LLVM::LoadOp::create(
        b, i64, b.advance(body->getArgument(0), i64, int32_t(number)))));
    sizes.symbols.push_back(given.back() /
                            std::max<int64_t>(size.getContent(), 1));
  }
  for (auto [value, size, message] : llvm::zip(given, wanted, messages)) {
    Interval allowed = size.getRange();
    faults.emplace_back((value < allowed.low) | (value > allowed.high) |
                            ne(value, sizes.emit(size)),
                        message);
  }
  size_t firstSlack = faults.size();
  for (auto [slack, message] :
       llvm::zip(open.getSlacks().getSizes(),
                 llvm::drop_begin(messages, wanted.size())))
    faults.emplace_back(sizes.emit(slack) < 0, message);
  for (auto [position, size] : llvm::enumerate(entries)) {
    Scalar value = sizes.emit(size);
    // The compiler has taken a far size for an endless one.
    if (!size.getRange().isBounded())
      sizes.overflows = sizes.overflows | (value >= Interval::kFar / 2) |
                        (value <= -Interval::kFar / 2);
    LLVM::StoreOp::create(
        b, value, b.advance(body->getArgument(1), i64, int32_t(position)));
  }
  faults.insert(faults.begin() + firstSlack,
                {sizes.overflows, "these sizes are too large for any memory"});

  Value first = LLVM::ZeroOp::create(b, pointer);
  for (auto [number, fault] : llvm::enumerate(llvm::reverse(faults))) {
    std::string text = fault.second.str() + '\0';
    OpBuilder detached(loc.getContext());
    auto global = LLVM::GlobalOp::create(
        detached, loc, LLVM::LLVMArrayType::get(b.getI8Type(), text.size()),
        /*isConstant=*/true, LLVM::Linkage::Private,
        (name + ".fault" + Twine(number)).str(), b.getStringAttr(text));
    symbols.insert(global);
    first = LLVM::SelectOp::create(b, fault.first,
                                   LLVM::AddressOfOp::create(b, global), first);
  }
  func::ReturnOp::create(b, first);
}

void SizeTable::finish(func::FuncOp entry, SymbolTable &symbols) {
  entry->removeAttr(kernel::OpenSizesAttr::kName);
  if (Attribute arena =
          entry->removeAttr(kernel::OpenSizesAttr::kDeviceArenaName))
    set(TOPT_DEVICE_ARENA_BYTES,
        cast<kernel::ExtentsAttr>(arena).getSizes().front());
  emitFunction(entry.getLoc(), entry.getName() + marks::kSizesSuffix, symbols);
  marks::sizeCount.set(entry,
                       Builder(entry).getI64IntegerAttr(std::ssize(entries)));
}
