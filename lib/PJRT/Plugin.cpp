//===- Plugin.cpp - The table of functions, and their errors --------------===//

#include "Import/Bytecode/Vhlo/Versions.h"
#include "PJRT/Serve.h"

#include <cstring>

namespace tensor_opt::pjrt {

void check(llvm::Error error) {
  if (!error)
    return;
  Failure failure = Failure::from(std::move(error));
  switch (failure.kind) {
  case Failure::Kind::OutOfMemory:
    throw PJRT_Error{PJRT_Error_Code_RESOURCE_EXHAUSTED, failure.text};
  case Failure::Kind::Execution:
    throw PJRT_Error{PJRT_Error_Code_INTERNAL, failure.text};
  case Failure::Kind::Stopped:
    throw PJRT_Error{PJRT_Error_Code_CANCELLED, failure.text};
  default:
    throw PJRT_Error{PJRT_Error_Code_INVALID_ARGUMENT, failure.text};
  }
}

void serve(PJRT_Error_Destroy_Args &args) { delete args.error; }
void serve(PJRT_Error_GetCode_Args &args) { args.code = args.error->code; }
void serve(PJRT_Error_ForEachPayload_Args &) {}
void serve(PJRT_Error_Message_Args &args) {
  lend(args.error->message, args.message, args.message_size);
}

void serve(PJRT_Plugin_Initialize_Args &) {}

static PJRT_NamedValue nameVersion(llvm::StringLiteral name,
                                   const mlir::topt::vhlo::Version &version) {
  PJRT_NamedValue value{sizeof(value)};
  value.type = PJRT_NamedValue_kInt64List;
  lend(name, value.name, value.name_size);
  lend(version, value.int64_array_value, value.value_size);
  return value;
}

void serve(PJRT_Plugin_Attributes_Args &args) {
  static const PJRT_NamedValue attributes[] = {
      nameVersion("stablehlo_minimum_version", mlir::topt::vhlo::oldestVersion),
      nameVersion("stablehlo_current_version",
                  mlir::topt::vhlo::newestVersion)};
  lend(attributes, args.attributes, args.num_attributes);
}

template <typename Args>
static PJRT_Error *enter(void *given) {
  try {
    size_t size = static_cast<Args *>(given)->struct_size;
    if (size >= sizeof(Args)) {
      serve(*static_cast<Args *>(given));
    } else {
      // An older client knows fewer fields.
      Args whole{};
      std::memcpy(&whole, given, size);
      serve(whole);
      std::memcpy(given, &whole, size);
    }
    return nullptr;
  } catch (PJRT_Error &error) {
    return new PJRT_Error(std::move(error));
  } catch (const std::bad_alloc &) {
    return new PJRT_Error{PJRT_Error_Code_RESOURCE_EXHAUSTED,
                          "not enough memory"};
  }
}

static PJRT_Error *refuseAny(void *) {
  return new PJRT_Error{PJRT_Error_Code_UNIMPLEMENTED,
                        "TensorOpt does not have this function of PJRT"};
}

namespace {
template <size_t Count>
struct Extension {
  Extension(int type, const PJRT_Extension_Base *next)
      : base{sizeof(Extension), type, next} {}

  PJRT_Extension_Base base;
  PJRT_Function *functions[Count] = {};
};

struct Tables {
  Tables() {
    std::ranges::fill(core.functions, refuseAny);
    enum Table : uint8_t { Core, Layouts, Shardings };
    PJRT_Function **tables[] = {core.functions, layouts.functions,
                                shardings.functions};
#define PJRT_FUNCTION(table, slot, name, ...)                                  \
  tables[table][slot] = enter<PJRT_##name##_Args>;
#include "PJRT/Functions.def"
  }

  // Without these two, XLA would ask for the whole program to find them out.
  Extension<2> shardings{PJRT_Extension_Type_Shardings, nullptr};
  Extension<7> layouts{PJRT_Extension_Type_Layouts, &shardings.base};
  PJRT_Api core{sizeof(PJRT_Api),
                &layouts,
                {sizeof(PJRT_Api_Version), nullptr, 0, kPjrtMinorVersion}};
};
} // namespace

} // namespace tensor_opt::pjrt

const PJRT_Api *GetPjrtApi() {
  static const tensor_opt::pjrt::Tables tables;
  return &tables.core;
}
