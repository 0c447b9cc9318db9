//===- Container.cpp - The tables of a file of MLIR bytecode --------------===//

#include "Import/Bytecode/Vhlo/Container.h"
#include "Import/Bytecode/Vhlo/Versions.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/VersionTuple.h"

namespace mlir::topt::vhlo {

Container::Container(StringRef file) : file(file) {
  namespace Section = bytecode::Section;
  Cursor in = open(file);
  in.require(in.bytes(magicNumber.size()) == magicNumber, "it is not bytecode");
  version = in.number();
  producer = in.bytes(in.getRest().find('\0'));
  in.byte();
  if (version > bytecode::kNativePropertiesODSSegmentSize)
    refuseUnknown("version " + Twine(version) + " of MLIR's bytecode");

  StringRef sections[Section::kNumSections];
  while (!in.atEnd()) {
    auto [id, contents] = readSection(in);
    if (in.require(id < Section::kNumSections && !sections[id].data(),
                   "a section is unknown or repeated"))
      sections[id] = contents;
  }
  readStrings(open(sections[Section::kString]));
  readDialects(open(sections[Section::kDialect]));
  readEntries(open(sections[Section::kAttrTypeOffset]),
              open(sections[Section::kAttrType]));
  if (!sections[Section::kResourceOffset].empty())
    readResources(open(sections[Section::kResourceOffset]),
                  open(sections[Section::kResource]));
  if (has(bytecode::kNativePropertiesEncoding)) {
    Cursor all = open(sections[Section::kProperties]);
    all.repeat(all.number(), [&] { properties.push_back(all.blob()); });
  }
  ops = sections[Section::kIR];
}

void Container::skipPadding(Cursor &in, uint64_t alignment) const {
  if (in.require(llvm::isPowerOf2_64(alignment), "an alignment is impossible"))
    in.bytes(-uint64_t(in.getRest().data() - file.data()) & (alignment - 1));
}

std::pair<uint8_t, StringRef> Container::readSection(Cursor &in) const {
  constexpr uint8_t kIsAligned = 0x80;
  uint8_t id = in.byte();
  uint64_t size = in.number();
  if (id & kIsAligned)
    skipPadding(in, in.number());
  return {id & ~kIsAligned, in.bytes(size)};
}

void Container::readStrings(Cursor in) {
  auto sizes = in.list([&] { return in.number(); });
  // Each is stored with a null at its end.
  for (uint64_t size : llvm::reverse(sizes))
    if (StringRef string = in.bytes(size);
        in.require(string.ends_with(StringRef("\0", 1)), "a string has no end"))
      strings.push_back(string.drop_back());
  in.requireEnd();
}

void Container::readDialects(Cursor in) {
  // Whether a name comes with a flag depends on the version.
  auto readName = [&](bytecode::BytecodeVersion flaggedSince) {
    auto [index, flag] =
        has(flaggedSince) ? in.flagged() : std::pair(in.number(), false);
    return std::pair(in.at(strings, index), flag);
  };
  in.repeat(in.number(), [&] {
    auto [name, hasVersion] = readName(bytecode::kDialectVersioning);
    dialects.push_back(name);
    if (hasVersion)
      readSection(in);
  });
  if (has(bytecode::kElideUnknownBlockArgLocation))
    in.number(); // Of all the names.
  while (!in.atEnd()) {
    StringRef dialect = in.at(dialects, in.number());
    in.repeat(in.number(), [&] {
      opNames.push_back(
          {dialect, readName(bytecode::kNativePropertiesEncoding).first});
    });
  }
}

void Container::readEntries(Cursor sizes, Cursor data) {
  uint64_t numAttributes = sizes.number(), numTypes = sizes.number();
  while (!sizes.atEnd()) {
    StringRef dialect = sizes.at(dialects, sizes.number());
    sizes.repeat(sizes.number(), [&] {
      auto [size, isEncoded] = sizes.flagged();
      (attributes.size() < numAttributes ? attributes : types)
          .push_back({dialect, data.bytes(size), !isEncoded});
    });
  }
  sizes.require(attributes.size() == numAttributes && types.size() == numTypes,
                "its attributes and types are miscounted");
  data.requireEnd();
}

void Container::readResources(Cursor sizes, Cursor data) {
  auto readGroup = [&](bool isDialect) {
    sizes.number(); // Its owner.
    sizes.repeat(sizes.number(), [&] {
      sizes.number(); // Its name.
      Cursor resource = open(data.bytes(sizes.number()));
      bool isBlob = sizes.byte() == 0;
      if (!isDialect)
        return;
      resources.emplace_back();
      if (!isBlob || resource.atEnd())
        return;
      uint64_t alignment = resource.number(), size = resource.number();
      skipPadding(resource, alignment);
      resources.back() = resource.bytes(size);
    });
  };
  sizes.repeat(sizes.number(), [&] { readGroup(/*isDialect=*/false); });
  while (!sizes.atEnd())
    readGroup(/*isDialect=*/true);
}

void Container::refuseUnknown(const Twine &what) {
  auto toTuple = [](Version v) { return llvm::VersionTuple(v[0], v[1], v[2]); };
  llvm::VersionTuple given, newest = toTuple(newestVersion);
  Cursor in = open({});
  if (!producer.starts_with(producerPrefix) ||
      given.tryParse(producer.drop_front(producerPrefix.size())) ||
      given <= newest) {
    in.require(false, what + " is in no version of StableHLO up to " +
                          newest.getAsString());
    return;
  }
  in.refuse(llvm::formatv("{0} is unknown: this artifact is of StableHLO {1}, "
                          "but the versions that can be read are {2} to {3}; "
                          "serialise it for one of those",
                          what.str(), given.getAsString(),
                          toTuple(oldestVersion).getAsString(),
                          newest.getAsString()));
}

} // namespace mlir::topt::vhlo
