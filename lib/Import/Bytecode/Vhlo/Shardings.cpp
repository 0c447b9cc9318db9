//===- Shardings.cpp - Shardy's attributes, which JAX leaves beside VHLO --===//

#include "Import/Bytecode/Vhlo/Decoder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace mlir::topt::vhlo {

/// i to z, and then z_1 and so on.
static std::string nameFactor(int64_t index) {
  constexpr uint64_t kLast = 'z' - 'i';
  auto position = static_cast<uint64_t>(index);
  return position <= kLast ? std::string(1, char('i' + position))
                           : "z_" + std::to_string(position - kLast);
}

static std::string readFactors(Cursor &in, StringRef separator) {
  return llvm::join(llvm::map_to_vector(in.signedNumbers(), nameFactor),
                    separator);
}

/// What JAX writes gets Shardy's spelling. The attributes of Shardy's own
/// collectives stay undecoded.
Attribute Decoder::decodeSharding(Cursor &in, uint64_t code) {
  auto make = [&](StringRef mnemonic, const Twine &text) {
    return makeOpaque(mnemonic + text, "sdy");
  };
  auto readParts = [&] {
    return llvm::join(in.list([&] { return withoutMnemonic(attribute(in)); }),
                      ", ");
  };
  auto quote = [&](StringRef name) {
    return llvm::formatv("{0}", Attribute(b.getStringAttr(name))).str();
  };

  switch (code) {
  case 0: {
    auto axes = in.list([&] { return quote(stringAttribute(in)); });
    return make("manual_axes", "{" + llvm::join(axes, ", ") + "}");
  }
  case 1: {
    std::string name = quote(string(in));
    return make("mesh_axis", name + "=" + Twine(in.signedNumber()));
  }
  case 2: {
    std::string text = "<[" + readParts() + "]";
    if (auto devices = in.signedNumbers(); !devices.empty())
      text += llvm::formatv(", device_ids=[{0}]",
                            llvm::make_range(devices.begin(), devices.end()));
    return make("mesh", text + ">");
  }
  case 3: {
    int64_t before = in.signedNumber();
    return make("sub_axis_info",
                "(" + Twine(before) + ")" + Twine(in.signedNumber()));
  }
  case 4: {
    std::string name = quote(string(in));
    Attribute part = optionalAttribute(in);
    return make("axis_ref", part ? name + ":" + withoutMnemonic(part) : name);
  }
  case 5: {
    std::string axes = readParts();
    if (bool isClosed = in.byte(); !isClosed)
      axes += axes.empty() ? "?" : ", ?";
    auto [priority, hasPriority] = in.flagged();
    return make("dimension_sharding",
                "{" + axes + "}" +
                    (hasPriority ? "p" + std::to_string(priority) : ""));
  }
  case 6:
  case 15:
  case 17: {
    Attribute mesh = attribute(in);
    std::string text = isa<OpaqueAttr>(mesh)
                           ? "<mesh" + withoutMnemonic(mesh)
                           : llvm::formatv("<{0}", mesh).str();
    text += ", [" + readParts() + "]";
    if (std::string replicated = readParts(); !replicated.empty())
      text += ", replicated={" + replicated + "}";
    std::string unreduced = code == 6 ? "" : readParts();
    int64_t reduction = code == 17 ? in.signedNumber() : 0;
    if (!unreduced.empty())
      text += llvm::formatv(", unreduced={0}{{{1}}",
                            reduction == 1   ? "max"
                            : reduction == 2 ? "min"
                                             : "",
                            unreduced);
    return make("sharding", text + ">");
  }
  case 7:
  case 16:
    return make("sharding_per_value", "<[" + readParts() + "]>");
  case 8:
    return make("dim_mapping", " " + readFactors(in, ""));
  case 9:
    return make("tensor_mapping", "[" + readParts() + "]");
  case 10: {
    SmallVector<std::string> sizes;
    for (int64_t size : in.signedNumbers())
      sizes.push_back(nameFactor(std::ssize(sizes)) + "=" +
                      std::to_string(size));
    std::string text = "<(" + readParts();
    text += ")->(" + readParts() + ")";
    if (!sizes.empty())
      text += " {" + llvm::join(sizes, ", ") + "}";
    for (StringRef kind : {"reduction", "need_replication", "permutation",
                           "blocked_propagation"})
      if (std::string factors = readFactors(in, ", "); !factors.empty())
        text += (" " + kind + "={" + factors + "}").str();
    return make("op_sharding_rule", text + (in.byte() ? ", custom>" : ">"));
  }
  }
  return {};
}

} // namespace mlir::topt::vhlo
