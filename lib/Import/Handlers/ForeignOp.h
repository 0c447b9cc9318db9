//===- ForeignOp.h - An op on its way into topt -----------------*- C++ -*-===//

#ifndef TENSOROPT_IMPORT_HANDLERS_FOREIGNOP_H
#define TENSOROPT_IMPORT_HANDLERS_FOREIGNOP_H

#include "Import/Handlers/TensorBuilder.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::topt {

struct OpenSizes;

/// The text of `attribute`. Those of other dialects are read from their text,
/// which is the same for the real dialects and for our stand-ins.
std::string getText(Attribute attribute);

/// What a built-in handler works on. It may edit the operands, result types and
/// attributes, and then pass the op on to another handler.
///
/// The first error is reported and remembered: after it, readers give
/// placeholders, and `require` and every way of finishing fail.
class ForeignOp : public TensorBuilder {
public:
  ForeignOp(Operation *op, RewriterBase &rewriter, StringRef name,
            OpenSizes *open);

  Attribute find(StringRef attribute);
  void shadow(StringRef attribute, Attribute value) {
    shadows.set(attribute, value);
  }
  void shadow(StringRef attribute, ArrayRef<int64_t> values) {
    shadow(attribute, b.getDenseI64ArrayAttr(values));
  }
  /// Makes an attribute, with `prefix` before its name, of each field of a
  /// dictionary or of `name<a = [1], ...>`. The handler must read every field
  /// of the latter, or the op is refused.
  void unpack(StringRef attribute, StringRef prefix = "");

  Integers list(StringRef attribute);
  Integers list(StringRef attribute, size_t defaultSize, int64_t defaultValue);
  int64_t integer(StringRef attribute, std::optional<int64_t> otherwise = {});
  double real(StringRef attribute, std::optional<double> otherwise = {});
  bool flag(StringRef attribute, bool otherwise = false) {
    return integer(attribute, otherwise) != 0;
  }
  StringRef string(StringRef attribute);
  /// The position in `cases` of an enum's value.
  unsigned choice(StringRef attribute, ArrayRef<StringRef> cases,
                  std::optional<unsigned> otherwise = {});

  /// Removes the last operand, which must be a constant, and gives its
  /// elements.
  Integers popConstant(StringRef role);
  /// The same, but while sizes are open the elements may be too.
  GraphShape popSizes(StringRef role);
  /// The same for an operand that must have `count` elements. Gives that many
  /// even after an error.
  GraphShape popSizes(StringRef role, size_t count);
  /// Removes the last operand, and gives it as the shape of the last result.
  GraphShape popShape();
  /// The shape of a result, as its type or `resultShapes` gives it.
  GraphShape getResultShape(size_t result);

  /// Reports "'op' <problem>" unless `condition` holds. False after any error.
  bool require(bool condition, const Twine &problem);
  /// The same for a comparison of sizes, when the program runs. `{0}` and `{1}`
  /// in `problem` stand for its sides.
  void requireLater(GraphSize lhs, Comparison direction, GraphSize rhs,
                    const Twine &problem);
  bool isSound() const { return !hasFailed; }
  bool hasArity(size_t numOperands, size_t numResults);
  bool hasDimension(Value value, int64_t dimension);

  /// Sets an attribute of the op that `create` or `become` makes.
  void set(StringRef attribute, Attribute value) {
    attributes.set(attribute, value);
  }
  void set(StringRef attribute, ArrayRef<int64_t> values) {
    set(attribute, b.getDenseI64ArrayAttr(values));
  }
  void setInteger(StringRef attribute, int64_t value) {
    set(attribute, b.getI64IntegerAttr(value));
  }
  void setFlag(StringRef attribute, bool value) {
    if (value)
      set(attribute, b.getUnitAttr());
  }

  /// Makes an op from the operands, types and regions, and what has been `set`.
  Operation *create(StringRef opName);
  LogicalResult become(StringRef opName) {
    return replace(create(opName)->getResults());
  }
  template <typename Op>
  LogicalResult become() {
    return become(Op::getOperationName());
  }
  /// A null value stands for a result that must not be used.
  LogicalResult replace(ValueRange values);
  /// Continues with the built-in handler of another op.
  LogicalResult importAs(const Twine &opName);

  Operation *const op;
  RewriterBase &rewriter;
  /// As the user wrote it, or the target of a custom call.
  const StringRef name;
  /// Null unless sizes are to stay open.
  OpenSizes *const open;
  /// What a custom call with `indices_of_shape_operands` had after its
  /// operands.
  SmallVector<Value> resultShapes;
  SmallVector<Value> operands;
  SmallVector<Type> types;
  /// If set, `create` makes this op instead of the one that it is asked for.
  StringRef dynamicTwin;
  /// Those of the op, then any that the handler adds.
  SmallVector<Region *> regions;

private:
  bool lacks(StringRef attribute, StringRef kind);

  NamedAttrList shadows, attributes;
  SmallVector<StringAttr> unreadFields;
  bool hasFailed = false;
};

} // namespace mlir::topt

#endif // TENSOROPT_IMPORT_HANDLERS_FOREIGNOP_H
