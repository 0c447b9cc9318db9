//===- Options.cpp - Our options, from XLA's ------------------------------===//

#include "PJRT/Options.h"

#include "PJRT/Client.h"
#include "PJRT/Hooks.h"
#include "PJRT/Serve.h"

#include "llvm/Support/DataExtractor.h"

namespace tensor_opt::pjrt {

namespace {
/// The fields of a protocol buffer. We read six, which do not pay for linking
/// the library beside XLA's own copy.
class Message {
public:
  explicit Message(llvm::StringRef bytes) {
    enum WireType : uint8_t { Number = 0, Fixed64 = 1, Bytes = 2, Fixed32 = 5 };
    llvm::DataExtractor data(bytes, /*IsLittleEndian=*/true, sizeof(void *));
    llvm::DataExtractor::Cursor at(0);
    bool isKnown = true;
    while (at && isKnown && !data.eof(at)) {
      uint64_t tag = data.getULEB128(at), type = tag & 7;
      if (type == Number)
        numbers[tag >> 3] = int64_t(data.getULEB128(at));
      else if (type == Bytes)
        strings[tag >> 3].push_back(data.getBytes(at, data.getULEB128(at)));
      else
        data.skip(at, type == Fixed64 ? 8 : 4);
      isKnown = type <= Bytes || type == Fixed32;
    }
    require(!llvm::errorToBool(at.takeError()) && isKnown,
            "the compile options are damaged");
  }

  llvm::StringRef getString(uint64_t field) {
    return strings[field].empty() ? "" : strings[field].back();
  }

  std::map<uint64_t, int64_t> numbers;
  std::map<uint64_t, llvm::SmallVector<llvm::StringRef, 1>> strings;
};
} // namespace

static constexpr llvm::StringLiteral kCallbacksOption = "tensor_opt_callbacks";
/// The fields of an `OptionOverrideProto`.
static constexpr uint64_t kString = 1, kBool = 2, kInteger = 3;

static void applyOverride(llvm::StringRef name, Message value,
                          CompileOptions &options) {
  auto getNumber = [&](uint64_t field) {
    require(value.numbers.contains(field),
            "the compile option '{0}' must be {1}", name,
            field == kBool ? "a boolean" : "an integer");
    return value.numbers[field];
  };
  auto getText = [&] {
    require(value.strings.contains(kString),
            "the compile option '{0}' must be a string", name);
    return value.getString(kString);
  };
  if (name == "tensor_opt_optimize")
    options.optimize = getNumber(kBool);
  else if (name == "tensor_opt_structure")
    options.structure = getNumber(kBool);
  else if (name == "tensor_opt_assume_finite")
    options.assumeFinite = getNumber(kBool);
  else if (name == "tensor_opt_threads")
    options.threads =
        int(std::clamp<int64_t>(getNumber(kInteger), INT_MIN, INT_MAX));
  else if (name == "tensor_opt_cpu")
    options.cpu = getText();
  else if (name == "tensor_opt_schedules")
    options.schedules = getText();
  else if (name == "tensor_opt_line_tables")
    options.lineTables = getNumber(kBool);
  else // XLA's own tune XLA, and a program that has them should run unchanged.
    require(name.starts_with("xla_"), "No such compile option: '{0}'", name);
}

static bool isSet(const char *variable) {
  llvm::StringRef value = std::getenv(variable);
  return !value.empty() && value != "0";
}

using Overrides = std::map<llvm::StringRef, Message>;

static Overrides readOverrides(Message given) {
  constexpr uint64_t kOverrides = 7, kKey = 1, kValue = 2;
  Overrides overrides;
  for (llvm::StringRef bytes : given.strings[kOverrides]) {
    Message entry(bytes);
    overrides.emplace(entry.getString(kKey), entry.getString(kValue));
  }
  return overrides;
}

CompileOptions readOptions(llvm::StringRef message, llvm::StringRef current) {
  constexpr uint64_t kBuildOptions = 3, kReplicas = 4, kPartitions = 5;
  Message given(message), build(given.getString(kBuildOptions));
  requireOneDevice(build.numbers[kReplicas], build.numbers[kPartitions]);

  CompileOptions options;
  if (const char *schedules = std::getenv("TOPT_SCHEDULES"))
    options.schedules = schedules;
  options.lineTables = isSet("TOPT_LINE_TABLES");
  Overrides overrides = readOverrides(std::move(given));
  for (const auto &[name, value] : overrides)
    if (name != kCallbacksOption)
      applyOverride(name, value, options);

  if (current != message)
    overrides = readOverrides(Message(current));
  Message &key = overrides.try_emplace(kCallbacksOption, "").first->second;
  options.resolveCall = Hooks::get().getResolver(key.numbers[kInteger]);
  options.donatesAsMarked = options.keepsCode = true;
  options.watchesRecurring = true;
  options.explain = isSet("TOPT_EXPLAIN");
  options.profile = isSet("TOPT_PROFILE");
  return options;
}

Hooks &Hooks::get() {
  // Never destroyed, as they may hold objects of a language that has ended.
  static auto *hooks = new Hooks;
  return *hooks;
}

} // namespace tensor_opt::pjrt
