//===- Builder.cpp - Programs, one op at a time ---------------------------===//

#include "Client/Internals.h"
#include "Client/OpMaker.h"
#include "Import/Source.h"
#include "TensorOpt/Dialect/Ops.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Parser/Parser.h"
#include "llvm/Support/SaveAndRestore.h"

namespace tensor_opt::client {

using llvm::SmallVector;
using mlir::ModuleOp;
using mlir::OwningOpRef;
using mlir::Value;
using mlir::func::FuncOp;

/// Bytecode belongs to no context, so any builder or thread can read it.
struct Computation::Contents {
  std::string name;
  std::string bytecode;
  std::vector<Shape> parameters;
  std::vector<Shape> results;
};

namespace {
struct Context : mlir::MLIRContext {
  Context() : MLIRContext(Threading::DISABLED) {
    loadDialect<mlir::topt::ToptDialect, mlir::func::FuncDialect>();
    printOpOnDiagnostic(false);
  }

  OwningOpRef<ModuleOp> read(const Computation &computation) {
    return mlir::parseSourceString<ModuleOp>(
        computation.bytecode(), {this, /*verifyAfterParse=*/false});
  }
};
} // namespace

const std::string &Computation::name() const { return contents->name; }
const std::string &Computation::bytecode() const { return contents->bytecode; }
const std::vector<Shape> &Computation::parameterShapes() const {
  return contents->parameters;
}
const std::vector<Shape> &Computation::resultShapes() const {
  return contents->results;
}

std::string Computation::text() const {
  Context context;
  std::string text;
  llvm::raw_string_ostream os(text);
  context.read(*this)->print(os);
  return text;
}

class LLVM_LIBRARY_VISIBILITY Builder::State {
public:
  State(Builder &owner, std::string name)
      : owner(owner), name(std::move(name)) {
    ops.setInsertionPointToEnd(&body);
  }

  void fail(const llvm::Twine &message);
  Op wrap(Value value);
  std::vector<Op> wrapAll(mlir::ValueRange results);
  /// None if there is an error, now or from before.
  std::optional<SmallVector<Value>> unwrap(const std::vector<Op> &operands);
  FuncOp load(const Computation &computation);
  Computation finish(mlir::ValueRange results);

  Builder &owner;
  std::string name;
  Status status;
  /// What is being made, for its errors to name.
  std::function<std::string()> describeAttempt;

  Context context;
  mlir::ScopedDiagnosticHandler handler{
      &context, [this](mlir::Diagnostic &error) { fail(error.str()); }};
  mlir::ImplicitLocOpBuilder ops{mlir::UnknownLoc::get(&context), &context};
  std::map<std::shared_ptr<const Computation::Contents>, OwningOpRef<ModuleOp>>
      loaded;
  mlir::Block body;
  std::map<int64_t, Value> parameters;
  std::vector<Value> values;
  std::vector<Op> lastResults;
};

void Builder::State::fail(const llvm::Twine &message) {
  if (!status.ok())
    return;
  std::string text;
  if (auto place = llvm::dyn_cast<mlir::FileLineColLoc>(ops.getLoc()))
    text = llvm::formatv("{0}:{1}:{2}: ", place.getFilename().getValue(),
                         place.getLine(), place.getColumn());
  text += "in the computation '" + name + "': ";
  if (describeAttempt)
    text += describeAttempt() + ": ";
  status = {Status::Code::InvalidProgram, text + message.str()};
}

std::vector<Op> Builder::State::wrapAll(mlir::ValueRange results) {
  lastResults.clear();
  for (Value result : results) {
    lastResults.push_back({&owner, std::ssize(values)});
    values.push_back(result);
  }
  return lastResults;
}

Op Builder::State::wrap(Value value) { return wrapAll(value).front(); }

std::optional<SmallVector<Value>>
Builder::State::unwrap(const std::vector<Op> &operands) {
  SmallVector<Value> result;
  for (Op op : operands) {
    if (!op.owner)
      fail("an Op() stands for no value");
    else if (op.owner != &owner)
      fail("a value belongs to the computation '" + op.owner->state->name +
           "'; pass it in as a parameter");
    if (!status.ok())
      break;
    result.push_back(values[op.index]);
  }
  return status.ok() ? std::optional(result) : std::nullopt;
}

FuncOp Builder::State::load(const Computation &computation) {
  OwningOpRef<ModuleOp> &module = loaded[computation.contents];
  if (!module)
    module = context.read(computation);
  return llvm::cast<FuncOp>(module->getBody()->front());
}

Computation Builder::State::finish(mlir::ValueRange results) {
  auto arguments = llvm::to_vector(llvm::make_second_range(parameters));
  mlir::ImplicitLocOpBuilder copies(ops.getLoc(), &context);
  OwningOpRef<ModuleOp> module = ModuleOp::create(copies.getLoc(), name);
  copies.setInsertionPointToEnd(module->getBody());
  auto function = FuncOp::create(
      copies, "main",
      copies.getFunctionType(mlir::ValueRange(arguments), results));
  copies.setInsertionPointToEnd(function.addEntryBlock());
  mlir::IRMapping mapping;
  mapping.map(arguments, function.getArguments());
  for (mlir::Operation &op : body)
    copies.clone(op, mapping);
  mlir::func::ReturnOp::create(copies,
                               llvm::map_to_vector(results, [&](Value value) {
                                 return mapping.lookup(value);
                               }));

  auto contents = std::make_shared<Computation::Contents>();
  contents->name = name;
  auto read = [](mlir::Type type) { return *toShape(type); };
  llvm::append_range(contents->parameters,
                     llvm::map_range(function.getArgumentTypes(), read));
  llvm::append_range(contents->results,
                     llvm::map_range(function.getResultTypes(), read));
  std::string bytecode;
  llvm::raw_string_ostream unsealed(bytecode), sealed(contents->bytecode);
  std::ignore = mlir::writeBytecodeToFile(*module, unsealed);
  mlir::topt::writeWithChecksum(bytecode, sealed);
  return Computation(std::move(contents));
}

StatusOr<Shape> Op::shape() const {
  if (!owner)
    return Status(Status::Code::InvalidProgram, "an Op() has no shape");
  if (index < 0)
    return owner->status();
  return *toShape(owner->state->values[index].getType());
}

Builder::Builder(std::string name)
    : state(std::make_unique<State>(*this, std::move(name))) {}

Builder::~Builder() = default;

const Status &Builder::status() const { return state->status; }

Op Builder::reportError(std::string_view message) {
  state->fail(message);
  return {this, -1};
}

void Builder::setLocation(std::string_view file, unsigned line,
                          unsigned column) {
  state->ops.setLoc(
      mlir::FileLineColLoc::get(&state->context, file, line, column));
}

Op Builder::parameter(int64_t number, const Shape &shape) {
  if (number < 0 || state->parameters.contains(number))
    return reportError(llvm::formatv("parameter {0}, of {1}: its number is {2}",
                                     number, shape.str(),
                                     number < 0 ? "negative" : "taken")
                           .str());
  mlir::Type type = toType(shape, state->ops.getLoc());
  if (!status().ok())
    return {this, -1};
  return state->wrap(state->parameters[number] =
                         state->body.addArgument(type, state->ops.getLoc()));
}

Op Builder::constant(const Literal &value) {
  mlir::RankedTensorType type = toType(value.shape(), state->ops.getLoc());
  RowMajor rows(value);
  // An attribute must not have bits set above those of its type.
  std::optional<Literal> cleared;
  if (infoOf(value).isSubByte())
    cleared = rows.get().convert(value.shape().elementType);
  llvm::ArrayRef<char> bytes = getBytes(cleared ? *cleared : rows.get());
  // An attribute packs booleans into bits.
  auto elements = value.shape().elementType == PRED
                      ? mlir::DenseElementsAttr::get(
                            type, SmallVector<bool>(bytes.begin(), bytes.end()))
                      : mlir::DenseElementsAttr::getFromRawBuffer(type, bytes);
  return state->wrap(mlir::topt::ConstantOp::create(state->ops, elements));
}

std::vector<Op> Internals::create(Builder &builder, const OpDescription &op) {
  Builder::State *state = builder.state.get();
  std::optional<SmallVector<Value>> operands;
  llvm::SaveAndRestore attempt(
      state->describeAttempt, {[&] {
        return op.name +
               (operands ? formatTypes(mlir::ValueRange(*operands)) : "");
      }});
  operands = state->unwrap(op.operands);
  if (!operands)
    return {};
  SmallVector<FuncOp> regions;
  for (const Computation &region : op.regions)
    regions.push_back(state->load(region));
  mlir::Operation *made = makeOp(state->ops, op, *operands, regions);
  if (made)
    return state->wrapAll(made->getResults());
  state->fail("the op is not valid");
  return {};
}

std::vector<Op> Internals::call(Builder &builder,
                                const Computation &computation,
                                const std::vector<Op> &operands) {
  Builder::State *state = builder.state.get();
  llvm::SaveAndRestore attempt(state->describeAttempt, {[&] {
                                 return "call of '" + computation.name() + "'";
                               }});
  std::optional<SmallVector<Value>> values = state->unwrap(operands);
  if (!values)
    return {};
  auto results = inlineFunction(state->ops, state->load(computation), *values);
  return succeeded(results) ? state->wrapAll(*results) : std::vector<Op>();
}

StatusOr<Computation> Builder::build(const std::vector<Op> &results) {
  for (auto [position, parameter] : llvm::enumerate(state->parameters))
    if (parameter.first != int64_t(position))
      state->fail(
          llvm::formatv("there is a parameter {0}, but no parameter {1}",
                        parameter.first, position));
  std::optional<SmallVector<Value>> values = state->unwrap(results);
  if (!values)
    return status();
  return state->finish(*values);
}

StatusOr<Computation> Builder::build(std::initializer_list<Op> results) {
  return build(std::vector(results));
}

StatusOr<Computation> Builder::build(Op result) { return build({result}); }

StatusOr<Computation> Builder::build() {
  if (state->values.empty())
    state->fail("it has no ops");
  return build(state->lastResults);
}

} // namespace tensor_opt::client
