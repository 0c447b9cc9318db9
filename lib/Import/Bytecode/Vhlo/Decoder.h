//===- Decoder.h - The attributes and types of an artifact ----------------===//

#ifndef TENSOROPT_IMPORT_BYTECODE_VHLO_DECODER_H
#define TENSOROPT_IMPORT_BYTECODE_VHLO_DECODER_H

#include "Import/Bytecode/Vhlo/Container.h"

#include "mlir/IR/Builders.h"

namespace mlir::topt::vhlo {

/// Decodes each entry when it is first used, to what the reader of text gives:
/// a builtin attribute or type, or an opaque one with StableHLO's spelling.
///
/// Nothing public gives null. After a problem, it gives a placeholder.
class Decoder {
public:
  Decoder(Container &container, MLIRContext *context);

  Attribute getAttribute(uint64_t index);
  Type getType(uint64_t index);

  /// Each of these reads an index.
  Attribute attribute(Cursor &in) { return getAttribute(in.number()); }
  Type type(Cursor &in) { return getType(in.number()); }
  StringAttr stringAttribute(Cursor &in);
  DictionaryAttr dictionary(Cursor &in);
  Location location(Cursor &in);
  /// Null if it is absent.
  Attribute optionalAttribute(Cursor &in);

  Attribute makeOpaque(const Twine &text, StringRef dialect = "stablehlo");

private:
  template <typename Element>
  struct Slot {
    Element element;
    unsigned height = 0;
    uint64_t weight = 0;
    bool isStarted = false;
  };
  template <typename Element>
  Element resolve(std::vector<Slot<Element>> &slots,
                  const std::vector<Container::Entry> &entries, uint64_t index,
                  Element (Decoder::*decode)(const Container::Entry &));

  /// The rest may give null, after a problem or for a code that is unknown.
  Attribute decodeAttribute(const Container::Entry &entry);
  Attribute decodeVhloAttribute(Cursor &in, uint64_t code);
  Attribute decodeBuiltinAttribute(Cursor &in, uint64_t code);
  Attribute decodeLocation(Cursor &in, uint64_t code);
  Attribute decodeSharding(Cursor &in, uint64_t code);
  Attribute decodeArray(Cursor &in);
  Attribute decodeDictionary(Cursor &in);
  Attribute decodeBounds(Cursor &in);
  Attribute decodeInteger(Cursor &in);
  Attribute decodeFloat(Cursor &in);
  Attribute decodeDenseArray(Cursor &in);
  Attribute decodeElements(Cursor &in, Type type, StringRef data);

  Type decodeType(const Container::Entry &entry);
  Type decodeVhloType(Cursor &in, uint64_t code);
  Type decodeBuiltinType(Cursor &in, uint64_t code);
  Type decodeComplex(Cursor &in);
  Type decodeFunction(Cursor &in);
  Type decodeTensor(Cursor &in, Attribute encoding = {});
  Type decodeUnranked(Cursor &in);
  Type decodeQuantized(Cursor &in, bool isPerAxis);
  SmallVector<Type, 4> types(Cursor &in);
  Type makeOpaqueType(const Twine &text, StringRef dialect = "stablehlo");

  StringRef string(Cursor &in);
  /// Counts `text` as a part of the entry that is being decoded.
  std::string weigh(const Twine &text);
  static double real(Cursor &in);
  /// An opaque attribute, as it is printed inside another.
  static std::string withoutMnemonic(Attribute attribute);
  /// The dialect and text of an opaque stand-in for what is not understood. It
  /// is an error only if something needs it.
  static std::pair<StringRef, std::string>
  describeUndecoded(const Container::Entry &entry);

  Container &container;
  Builder b;
  std::vector<Slot<Attribute>> attributeSlots;
  std::vector<Slot<Type>> typeSlots;
  /// How many entries are being decoded. Of the innermost so far, how deep its
  /// parts nest, and its bytes if no part were shared.
  unsigned depth = 0, height = 0;
  uint64_t weight = 0;
};

} // namespace mlir::topt::vhlo

#endif // TENSOROPT_IMPORT_BYTECODE_VHLO_DECODER_H
