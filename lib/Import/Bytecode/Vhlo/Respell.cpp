//===- Respell.cpp - From VHLO's attributes to StableHLO's ----------------===//

#include "Import/Bytecode/Vhlo/Respell.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::topt::vhlo {
namespace {

enum class Form : uint8_t {
  Same,
  Optional,     // Left out if it is the default.
  List,         // array<i64: 1, 2>
  OptionalList, // The same, left out if it is empty.
  Unit,         // There if it is true.
  Symbols,      // @name or [@name], left out if it is empty.
  Fields,       // #stablehlo.name<field = 1>, from a dictionary.
};

/// An attribute of StableHLO whose fields are properties in VHLO.
struct Structure {
  /// Those of `ops` and `fields` are lists of words.
  StringLiteral ops, attribute, opening, fields;
};

constexpr Structure structures[] = {
    {"convolution dynamic_conv", "dimension_numbers", "conv<raw ",
     "input_batch_dimension input_feature_dimension input_spatial_dimensions "
     "kernel_input_feature_dimension kernel_output_feature_dimension "
     "kernel_spatial_dimensions output_batch_dimension "
     "output_feature_dimension output_spatial_dimensions"},
    {"dot_general", "dot_dimension_numbers", "dot<",
     "lhs_batching_dimensions rhs_batching_dimensions "
     "lhs_contracting_dimensions rhs_contracting_dimensions"},
    {"dot_general", "algorithm", "dot_algorithm<",
     "lhs_precision_type rhs_precision_type accumulation_type "
     "lhs_component_count rhs_component_count num_primitive_operations "
     "allow_imprecise_accumulation"},
    {"gather dynamic_gather", "dimension_numbers", "gather<",
     "offset_dims collapsed_slice_dims operand_batching_dims "
     "start_indices_batching_dims start_index_map index_vector_dim"},
    {"scatter", "scatter_dimension_numbers", "scatter<",
     "update_window_dims inserted_window_dims input_batching_dims "
     "scatter_indices_batching_dims scatter_dims_to_operand_dims "
     "index_vector_dim"}};

} // namespace

static Form getForm(StringRef property) {
  return llvm::StringSwitch<Form>(property)
      .Cases({"arg_attrs", "backend_config", "compare_type",
              "composite_attributes", "has_side_effect", "indices_are_sorted",
              "infeed_config", "is_host_transfer", "is_stable", "layout",
              "outfeed_config", "output_operand_aliases", "precision_config",
              "res_attrs", "result_accuracy", "result_tilings",
              "sym_visibility", "unique_indices", "version"},
             Form::Optional)
      .Cases({"broadcast_dimensions", "broadcast_sizes", "dimensions",
              "edge_padding_high", "edge_padding_low", "fft_length",
              "interior_padding", "limit_indices", "permutation", "slice_sizes",
              "start_indices", "strides", "window_dimensions"},
             Form::List)
      .Cases({"base_dilations", "known_expanding_dimensions",
              "known_nonexpanding_dimensions", "lhs_dilation", "rhs_dilation",
              "window_dilations", "window_reversal", "window_strides"},
             Form::OptionalList)
      .Cases({"has_dynamic_root", "use_global_device_ids"}, Form::Unit)
      .Cases({"called_computations", "callee", "decomposition"}, Form::Symbols)
      .Cases({"block_scaling_config", "sparsity_config"}, Form::Fields)
      .Default(Form::Same);
}

static bool isDefault(Attribute value) {
  if (auto opaque = dyn_cast<OpaqueAttr>(value))
    return llvm::is_contained<StringRef>(
        {"comparison_type NOTYPE", "precision DEFAULT",
         "result_accuracy<mode = #stablehlo.result_accuracy_mode<DEFAULT>>"},
        opaque.getAttrData());
  if (auto array = dyn_cast<ArrayAttr>(value))
    return llvm::all_of(array, [](Attribute element) {
      return isa<OpaqueAttr>(element) && isDefault(element);
    });
  if (auto dictionary = dyn_cast<DictionaryAttr>(value))
    return dictionary.empty();
  if (auto string = dyn_cast<StringAttr>(value))
    return string.empty();
  if (auto type = dyn_cast<TypeAttr>(value))
    return isa<NoneType>(type.getValue());
  auto integer = dyn_cast<IntegerAttr>(value);
  return integer && integer.getValue().isZero();
}

static Attribute toList(Attribute value) {
  // A splat can be of any length.
  constexpr int64_t kMaxLength = 1024;
  auto tensor = dyn_cast<DenseIntElementsAttr>(value);
  if (!tensor || tensor.getNumElements() > kMaxLength)
    return value;
  Builder b(value.getContext());
  if (tensor.getElementType().isInteger(1))
    return b.getDenseBoolArrayAttr(llvm::to_vector(tensor.getValues<bool>()));
  return b.getDenseI64ArrayAttr(llvm::map_to_vector(
      tensor, [](const APInt &element) { return element.getSExtValue(); }));
}

static bool isEmptyList(Attribute value) {
  auto tensor = dyn_cast_if_present<DenseElementsAttr>(value);
  return tensor && tensor.empty();
}

static Attribute toSymbols(Attribute value) {
  if (auto name = dyn_cast<StringAttr>(value))
    return FlatSymbolRefAttr::get(name);
  auto names = dyn_cast<ArrayAttr>(value);
  return names ? ArrayAttr::get(value.getContext(),
                                llvm::map_to_vector(names, toSymbols))
               : value;
}

static std::string spellFields(ArrayRef<NamedAttribute> fields);

static std::string spellField(Attribute value) {
  std::string text;
  llvm::raw_string_ostream os(text);
  if (auto dictionary = dyn_cast<DictionaryAttr>(value)) {
    os << '<' << spellFields(dictionary.getValue()) << '>';
  } else if (auto array = dyn_cast<ArrayAttr>(value)) {
    os << '[' << llvm::join(llvm::map_to_vector(array, spellField), ", ")
       << ']';
  } else if (auto list = dyn_cast<DenseI64ArrayAttr>(toList(value))) {
    llvm::interleaveComma(list.asArrayRef(), os << '[');
    os << ']';
  } else if (auto integer = dyn_cast<IntegerAttr>(value);
             integer && !isa<BoolAttr>(value)) {
    os << integer.getValue();
  } else {
    os << value;
  }
  return text;
}

static std::string spellFields(ArrayRef<NamedAttribute> fields) {
  SmallVector<std::string> parts;
  for (NamedAttribute field : fields)
    if (!isEmptyList(field.getValue()))
      parts.push_back(field.getName().str() + " = " +
                      spellField(field.getValue()));
  return llvm::join(parts, ", ");
}

/// Null if it is to be left out.
static Attribute respellProperty(StringRef name, Attribute value,
                                 Decoder &decoder) {
  Form form = getForm(name);
  if (form != Form::Same && isDefault(value))
    return {};
  switch (form) {
  case Form::Same:
  case Form::Optional:
    return value;
  case Form::List:
    return toList(value);
  case Form::OptionalList:
    return isEmptyList(value) ? Attribute() : toList(value);
  case Form::Unit:
    return UnitAttr::get(value.getContext());
  case Form::Symbols:
    return toSymbols(value);
  case Form::Fields:
    return decoder.makeOpaque(name + spellField(value));
  }
  llvm_unreachable("every form returns");
}

static void gatherFields(const Structure &structure, NamedAttrList &attributes,
                         Decoder &decoder) {
  SmallVector<NamedAttribute> fields;
  for (StringRef name : llvm::split(structure.fields, ' '))
    // The type `none` stands for no value.
    if (Attribute value = attributes.erase(name);
        value && !(isa<TypeAttr>(value) && isDefault(value)))
      fields.emplace_back(name, value);
  if (!fields.empty())
    attributes.set(
        structure.attribute,
        decoder.makeOpaque(structure.opening + spellFields(fields) + ">"));
}

/// Only `send` and `recv` store the type of their channel, and always have one.
static void respellChannel(NamedAttrList &attributes, Decoder &decoder) {
  std::string id = spellField(attributes.erase("channel_id"));
  Attribute type = attributes.erase("channel_type");
  if (type || id != "0")
    attributes.set("channel_handle",
                   decoder.makeOpaque(
                       "channel_handle<handle = " + id +
                       ", type = " + (type ? spellField(type) : "0") + ">"));
  if (type && isEmptyList(attributes.get("source_target_pairs")))
    attributes.erase("source_target_pairs");
}

static void dropCustomCallDefaults(NamedAttrList &attributes) {
  // A call has both lists of layouts, or neither.
  if (isDefault(attributes.get("operand_layouts")) &&
      isDefault(attributes.get("result_layouts"))) {
    attributes.erase("operand_layouts");
    attributes.erase("result_layouts");
  }
  auto api = dyn_cast<IntegerAttr>(attributes.get("api_version"));
  if (api && api.getValue().isOne())
    attributes.erase("api_version");
}

void respell(StringRef mnemonic, ArrayRef<StringRef> properties,
             NamedAttrList &attributes, Decoder &decoder) {
  if (properties.empty())
    return;
  for (StringRef name : properties) {
    if (Attribute value = respellProperty(name, attributes.get(name), decoder))
      attributes.set(name, value);
    else
      attributes.erase(name);
  }
  for (const Structure &structure : structures)
    if (llvm::is_contained(llvm::split(structure.ops, ' '), mnemonic))
      gatherFields(structure, attributes, decoder);
  if (llvm::is_contained(properties, "channel_id"))
    respellChannel(attributes, decoder);
  if (mnemonic == "custom_call")
    dropCustomCallDefaults(attributes);
  // Its first version stores this beside the operand that takes its place.
  if (mnemonic == "dynamic_conv")
    attributes.erase("padding");
}

} // namespace mlir::topt::vhlo
