//===- Lifetimes.cpp - When each buffer of a function holds a value -------===//

#include "Kernels/Buffers/Lifetimes.h"

#include "Dialect/Kernel/KernelOps.h"
#include "Kernels/Analysis/StageInfo.h"
#include "Kernels/Buffers/InPlace.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/SetVector.h"

using namespace mlir;
using namespace mlir::topt;

void Lifetime::add(int64_t begin, int64_t end) {
  if (begin >= end)
    return;
  auto next = spans.upper_bound(begin);
  if (next != spans.begin() && std::prev(next)->second >= begin)
    --next;
  for (; next != spans.end() && next->first <= end; next = spans.erase(next)) {
    begin = std::min(begin, next->first);
    end = std::max(end, next->second);
  }
  spans.emplace(begin, end);
}

void Lifetime::absorb(Lifetime other) {
  if (spans.size() < other.spans.size())
    std::swap(spans, other.spans);
  for (auto [begin, end] : other.spans)
    add(begin, end);
}

bool Lifetime::overlaps(const Lifetime &other) const {
  if (other.spans.size() > spans.size())
    return other.overlaps(*this);
  return llvm::any_of(other.spans, [&](const auto &span) {
    auto after = spans.lower_bound(span.second);
    return after != spans.begin() && std::prev(after)->second > span.first;
  });
}

static SmallVector<Value> getTensors(ValueRange values) {
  return llvm::filter_to_vector(
      values, [](Value value) { return isa<TensorType>(value.getType()); });
}

namespace {

class Tracer {
public:
  Tracer(const SymbolTable &symbols, bool kernelsMayOverwrite)
      : symbols(symbols), kernelsMayOverwrite(kernelsMayOverwrite) {}
  Lifetimes run(func::FuncOp function, const llvm::BitVector &donated);

private:
  using Buffers = SmallVector<BufferId>;

  BufferId create(Type type);
  /// A buffer for each of the tensors among `values`.
  Buffers createFor(ValueRange values);
  Buffers lookup(ValueRange values);
  /// `buffer` gets a new value now.
  void define(BufferId buffer);
  /// Its value is needed until just before `step`.
  void use(BufferId buffer, int64_t step);
  void copy(ArrayRef<BufferId> from, ArrayRef<BufferId> to, Operation *before);
  void bind(ValueRange values, ArrayRef<BufferId> buffers);

  void visitOps(Block &block);
  /// Gives the buffers from outside that `block` uses. It starts with
  /// `arguments`, and passes what it yields on in `results`.
  SetVector<BufferId> visitBlock(Block &block, ArrayRef<BufferId> arguments,
                                 ArrayRef<BufferId> results);
  void visitLaunch(kernel::LaunchOp launch);
  void visitLoop(Operation *loop);
  void visitBranch(Operation *branch);

  struct Definition {
    int64_t step;
    size_t depth;
  };
  struct Scope {
    int64_t begin;
    SetVector<BufferId> captured;
  };

  const SymbolTable &symbols;
  bool kernelsMayOverwrite;
  DenseMap<Operation *, SmallVector<unsigned>> overwritable;
  Lifetimes traced;
  std::vector<Definition> definitions;
  SmallVector<Scope> scopes;
  DenseSet<BufferId> carried;
  int64_t now = 0;
  unsigned loopDepth = 0;
};

} // namespace

BufferId Tracer::create(Type type) {
  traced.buffers.push_back({.type = type});
  definitions.emplace_back();
  return traced.buffers.size() - 1;
}

Tracer::Buffers Tracer::createFor(ValueRange values) {
  Buffers buffers;
  for (Value tensor : getTensors(values))
    buffers.push_back(traced.bufferOf[tensor] = create(tensor.getType()));
  return buffers;
}

Tracer::Buffers Tracer::lookup(ValueRange values) {
  return llvm::map_to_vector(getTensors(values), [&](Value tensor) {
    return traced.bufferOf.at(tensor);
  });
}

void Tracer::define(BufferId buffer) {
  definitions[buffer] = {now, scopes.size()};
  traced.buffers[buffer].lifetime.add(now, now + 1);
}

void Tracer::use(BufferId buffer, int64_t step) {
  int64_t begin = definitions[buffer].step;
  if (definitions[buffer].depth < scopes.size()) {
    begin = scopes.back().begin;
    scopes.back().captured.insert(buffer);
  }
  traced.buffers[buffer].lifetime.add(begin, step);
}

void Tracer::copy(ArrayRef<BufferId> from, ArrayRef<BufferId> to,
                  Operation *before) {
  for (auto [source, target] : llvm::zip_equal(from, to)) {
    use(source, ++now);
    define(target);
    bool isCarried = carried.contains(source);
    if (isCarried)
      carried.insert(target);
    traced.copies.push_back({source, target, before, loopDepth, isCarried});
  }
  ++now;
  for (BufferId target : to)
    use(target, now);
}

void Tracer::bind(ValueRange values, ArrayRef<BufferId> buffers) {
  for (auto [tensor, buffer] : llvm::zip_equal(getTensors(values), buffers)) {
    traced.bufferOf[tensor] = buffer;
    define(buffer);
  }
  ++now;
}

SetVector<BufferId> Tracer::visitBlock(Block &block,
                                       ArrayRef<BufferId> arguments,
                                       ArrayRef<BufferId> results) {
  scopes.push_back({now});
  bind(block.getArguments(), arguments);
  visitOps(block);
  Operation *terminator = block.getTerminator();
  Buffers yielded = lookup(terminator->getOperands());
  // One carry may become another, so all are read before any is written.
  if (arguments == results) {
    Buffers staged = llvm::map_to_vector(results, [&](BufferId buffer) {
      return create(traced.buffers[buffer].type);
    });
    copy(yielded, staged, terminator);
    yielded = staged;
  }
  copy(yielded, results, terminator);
  return scopes.pop_back_val().captured;
}

void Tracer::visitLoop(Operation *loop) {
  Block &first = loop->getRegion(0).front();
  Buffers carries = createFor(first.getArguments());
  Buffers results =
      isa<scf::WhileOp>(loop) ? createFor(loop->getResults()) : carries;
  copy(lookup(loop->getOperands()), carries, loop);
  carried.insert_range(carries);

  ++loopDepth;
  SetVector<BufferId> captured = visitBlock(first, carries, results);
  if (auto whileOp = dyn_cast<scf::WhileOp>(loop))
    captured.set_union(visitBlock(*whileOp.getAfterBody(), results, carries));
  --loopDepth;
  for (BufferId buffer : captured)
    use(buffer, now);
  bind(loop->getResults(), results);
}

void Tracer::visitBranch(Operation *branch) {
  int64_t begin = now;
  Buffers results = createFor(branch->getResults());
  for (Region &region : branch->getRegions())
    for (Block &block : region)
      for (BufferId buffer : visitBlock(block, {}, results))
        use(buffer, begin);
  bind(branch->getResults(), results);
}

void Tracer::visitLaunch(kernel::LaunchOp launch) {
  auto kernel = symbols.lookup<KernelOp>(launch.getKernel());
  auto [known, isNew] = overwritable.try_emplace(kernel);
  if (isNew && kernelsMayOverwrite)
    known->second = getOverwritableArguments(kernel);
  ArrayRef<unsigned> mayOverwrite = known->second;

  Buffers results = createFor(launch.getResults());
  Buffers fresh;
  llvm::BitVector isInit(launch.getNumOperands());
  for (auto [number, result] : llvm::enumerate(results)) {
    if (std::optional<unsigned> init = getInitOf(kernel, number)) {
      isInit.set(*init);
      copy(lookup(launch.getOperand(*init)), result, launch);
    } else {
      fresh.push_back(result);
    }
  }
  // The launch takes two steps. One result starts in the second, when the
  // inputs that it may replace have ended.
  std::optional<BufferId> late;
  if (!mayOverwrite.empty())
    late = results[*getOverwritingResult(kernel)];
  for (BufferId result : fresh)
    if (result != late)
      define(result);
  ++now;
  if (late)
    define(*late);
  for (auto [number, input] : llvm::enumerate(launch.getInputs())) {
    if (!isa<TensorType>(input.getType()) || isInit[number])
      continue;
    bool endsEarly = llvm::is_contained(mayOverwrite, number);
    use(traced.bufferOf.at(input), endsEarly ? now : now + 1);
    if (endsEarly)
      traced.overwrites.emplace_back(traced.bufferOf.at(input), *late);
  }
  ++now;
  for (BufferId result : results)
    use(result, now);
}

void Tracer::visitOps(Block &block) {
  for (Operation &op : block.without_terminator()) {
    // What the last op ended must not touch what this one begins, or the two
    // could not share memory.
    ++now;
    if (auto launch = dyn_cast<kernel::LaunchOp>(op)) {
      visitLaunch(launch);
    } else if (isa<scf::ForOp, scf::WhileOp>(op)) {
      visitLoop(&op);
    } else if (op.getNumRegions() != 0) {
      visitBranch(&op);
    } else if (isa<kernel::ReshapeOp>(op)) {
      BufferId source = traced.bufferOf.at(op.getOperand(0));
      traced.bufferOf[op.getResult(0)] = source;
    } else {
      Buffers results = createFor(op.getResults());
      if (isa<arith::ConstantOp>(op) && !results.empty())
        traced.buffers[results[0]].readOnly = op.getResult(0);
      bind(op.getResults(), results);
      for (BufferId input : lookup(op.getOperands()))
        use(input, now);
    }
  }
}

Lifetimes Tracer::run(func::FuncOp function, const llvm::BitVector &donated) {
  Block &body = function.front();
  bind(body.getArguments(), createFor(body.getArguments()));
  for (BlockArgument argument : body.getArguments()) {
    Buffer &buffer = traced.buffers[traced.bufferOf.at(argument)];
    if (donated[argument.getArgNumber()])
      buffer.donor = argument.getArgNumber();
    else
      buffer.readOnly = argument;
  }
  visitOps(body);

  Buffers results;
  for (auto [number, type] : llvm::enumerate(function.getResultTypes())) {
    results.push_back(create(type));
    traced.buffers.back().result = number;
  }
  copy(lookup(body.getTerminator()->getOperands()), results,
       body.getTerminator());
  return std::move(traced);
}

Lifetimes Lifetimes::compute(func::FuncOp function, const SymbolTable &symbols,
                             bool kernelsMayOverwrite,
                             const llvm::BitVector &donated) {
  return Tracer(symbols, kernelsMayOverwrite).run(function, donated);
}
