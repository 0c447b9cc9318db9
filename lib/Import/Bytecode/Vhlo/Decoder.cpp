//===- Decoder.cpp - The attributes and types of an artifact --------------===//

#include "Import/Bytecode/Vhlo/Decoder.h"

#include "Import/OpNames.h"
#include "Import/Source.h"

#include "llvm/ADT/StringExtras.h"

namespace mlir::topt::vhlo {

Decoder::Decoder(Container &container, MLIRContext *context)
    : container(container), b(context),
      attributeSlots(container.attributes.size()),
      typeSlots(container.types.size()) {}

template <typename Element>
Element Decoder::resolve(std::vector<Slot<Element>> &slots,
                         const std::vector<Container::Entry> &entries,
                         uint64_t index,
                         Element (Decoder::*decode)(const Container::Entry &)) {
  Cursor in = container.open({});
  if (!in.require(index < slots.size(), "an index is past its table"))
    return {};
  Slot<Element> &slot = slots[index];
  if (depth + slot.height > maxBracketDepth) {
    in.refuse("attributes or types nest more than " + Twine(maxBracketDepth) +
              " deep");
    return {};
  }
  if (!slot.element) {
    if (!in.require(!std::exchange(slot.isStarted, true),
                    "an attribute or type holds itself"))
      return {};
    unsigned outerHeight = std::exchange(height, 0);
    uint64_t outerWeight = std::exchange(weight, entries[index].bytes.size());
    ++depth;
    slot.element = (this->*decode)(entries[index]);
    --depth;
    slot.height = std::exchange(height, outerHeight) + 1;
    slot.weight = std::exchange(weight, outerWeight);
  }
  height = std::max(height, slot.height);
  weight = depth == 0 ? 0 : weight + slot.weight;
  // Printing or flattening what doubles at each level would never end.
  constexpr uint64_t kFreeWeight = 1 << 20, kMaxSharing = 256;
  in.require(weight <= kFreeWeight + kMaxSharing * container.file.size(),
             "an attribute or type is far larger than the file");
  return in.isSound() ? slot.element : Element();
}

Attribute Decoder::getAttribute(uint64_t index) {
  Attribute found = resolve(attributeSlots, container.attributes, index,
                            &Decoder::decodeAttribute);
  return found ? found : b.getUnitAttr();
}

Type Decoder::getType(uint64_t index) {
  Type found = resolve(typeSlots, container.types, index, &Decoder::decodeType);
  return found ? found : b.getF32Type();
}

StringAttr Decoder::stringAttribute(Cursor &in) {
  auto found = dyn_cast<StringAttr>(attribute(in));
  return in.require(bool(found), "a name is not a string")
             ? found
             : b.getStringAttr("");
}

DictionaryAttr Decoder::dictionary(Cursor &in) {
  auto found = dyn_cast<DictionaryAttr>(attribute(in));
  return in.require(bool(found), "an op's attributes are not a dictionary")
             ? found
             : b.getDictionaryAttr({});
}

Location Decoder::location(Cursor &in) {
  auto found = dyn_cast<LocationAttr>(attribute(in));
  return in.require(bool(found), "a location is something else")
             ? Location(found)
             : b.getUnknownLoc();
}

Attribute Decoder::optionalAttribute(Cursor &in) {
  auto [index, isPresent] = in.flagged();
  return isPresent ? getAttribute(index) : Attribute();
}

StringRef Decoder::string(Cursor &in) {
  StringRef found = in.at(container.strings, in.number());
  weight += found.size();
  return found;
}

double Decoder::real(Cursor &in) {
  return llvm::bit_cast<double>(in.signedNumber());
}

std::string Decoder::weigh(const Twine &text) {
  std::string whole = text.str();
  weight += whole.size();
  return whole;
}

Attribute Decoder::makeOpaque(const Twine &text, StringRef dialect) {
  return OpaqueAttr::get(b.getStringAttr(dialect), weigh(text),
                         b.getNoneType());
}

Type Decoder::makeOpaqueType(const Twine &text, StringRef dialect) {
  return OpaqueType::get(b.getStringAttr(dialect), weigh(text));
}

std::string Decoder::withoutMnemonic(Attribute attribute) {
  auto opaque = dyn_cast<OpaqueAttr>(attribute);
  auto isOfMnemonic = [](char c) { return llvm::isAlpha(c) || c == '_'; };
  return opaque ? opaque.getAttrData().drop_while(isOfMnemonic).ltrim().str()
                : "";
}

std::pair<StringRef, std::string>
Decoder::describeUndecoded(const Container::Entry &entry) {
  StringRef text = entry.bytes.rtrim('\0');
  bool isForeign = isForeignDialect(entry.dialect);
  // Text is `#dialect.data` or `#dialect<data>`, and may be parsed again.
  if (StringRef data = text.substr(1);
      entry.isText && isForeign && data.size() <= maxBracketDepth &&
      data.consume_front(entry.dialect) &&
      (data.consume_front(".") ||
       (data.consume_front("<") && data.consume_back(">"))))
    return {entry.dialect, data.str()};
  std::string quoted = "undecoded<\"";
  llvm::raw_string_ostream os(quoted);
  llvm::printEscapedString(entry.dialect, os);
  os << "\", \"";
  llvm::printEscapedString(entry.isText ? text : entry.bytes, os);
  os << "\">";
  return {isForeign ? entry.dialect : "stablehlo", quoted};
}

} // namespace mlir::topt::vhlo
