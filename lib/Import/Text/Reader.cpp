//===- Reader.cpp - Parsing StableHLO without linking it ------------------===//

#include "Import/Text/Reader.h"
#include "Import/Text/Syntax/OpParser.h"
#include "Import/Torch/TmTensor.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Quant/IR/Quant.h"
#include "mlir/IR/DialectImplementation.h"

using namespace mlir;

namespace {

/// Keeps attributes and types as their text, which is also how the importer
/// reads those of the real dialects.
class StandInDialect : public Dialect {
public:
  StandInDialect(StringRef name, MLIRContext *context, TypeID id)
      : Dialect(name, context, id) {
    allowUnknownOperations();
    allowUnknownTypes();
    // Its ops are imported with some of linalg's.
    if (name == topt::tm_tensor::kDialect)
      context->loadDialect<linalg::LinalgDialect>();
  }

  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override {
    if (getNamespace() == topt::tm_tensor::kDialect)
      return ParseOpHook(topt::tm_tensor::parse);
    return ParseOpHook([](OpAsmParser &parser, OperationState &state) {
      return topt::OpParser(parser, state).parse();
    });
  }

  Attribute parseAttribute(DialectAsmParser &parser, Type type) const override {
    return OpaqueAttr::get(getName(), parser.getFullSymbolSpec(),
                           type ? type : NoneType::get(getContext()));
  }

  Type parseType(DialectAsmParser &parser) const override {
    return OpaqueType::get(getName(), parser.getFullSymbolSpec());
  }

private:
  StringAttr getName() const {
    return StringAttr::get(getContext(), getNamespace());
  }
};

struct StandIn {
  StringLiteral name;
  SelfOwningTypeID id;
};

} // namespace

void topt::registerStablehloReader(DialectRegistry &registry) {
  static const StandIn standIns[] = {
      {"stablehlo"}, {"chlo"}, {"mhlo"},    {"sdy"},
      {"check"},     {"tf"},   {"tf_type"}, {topt::tm_tensor::kDialect}};
  for (const StandIn &standIn : standIns)
    registry.insert(standIn.id, standIn.name, [&standIn](MLIRContext *context) {
      return context->getOrLoadDialect(standIn.name, standIn.id, [&] {
        return std::make_unique<StandInDialect>(standIn.name, context,
                                                standIn.id);
      });
    });
  registry.insert<func::FuncDialect, quant::QuantDialect>();
}
