//===- Ffi.cpp - Compiled code inside a program of XLA's ------------------===//
//
// A custom call names its code by the number of an `Offer`. XLA takes the offer
// up as it loads the program, and from then on shares in owning the code, so a
// call that it still has queued outlives every Python object.
//
//===----------------------------------------------------------------------===//

#include "Ffi.h"

#include "Arrays.h"
#include "Function.h"

#include "llvm/ADT/DenseMap.h"

#include <xla/ffi/api/ffi.h>

#include <mutex>

using namespace tensor_opt;
using namespace tensor_opt::python;
namespace ffi = xla::ffi;
namespace nb = nanobind;

namespace {

/// With the shapes of its arguments, against which each call is checked.
struct Offered : SizedCode {
  explicit Offered(SizedCode sized)
      : SizedCode(std::move(sized)), arguments(getArguments()) {}

  std::vector<Shape> arguments;
};

using Code = std::shared_ptr<const Offered>;

class Offer {
public:
  explicit Offer(SizedCode sized)
      : code(std::make_shared<Offered>(std::move(sized))) {
    std::lock_guard lock(getOpen().mutex);
    number = getOpen().count++;
    getOpen().offers[number] = this;
  }
  Offer(const Offer &) = delete;
  Offer &operator=(const Offer &) = delete;
  ~Offer() {
    std::lock_guard lock(getOpen().mutex);
    getOpen().offers.erase(number);
  }

  /// Null if there is no such offer.
  static Code takeUp(int64_t number) {
    std::lock_guard lock(getOpen().mutex);
    const Offer *offer = getOpen().offers.lookup(number);
    return offer ? offer->code : nullptr;
  }

  Code code;
  int64_t number;

private:
  struct Open {
    std::mutex mutex;
    llvm::DenseMap<int64_t, const Offer *> offers;
    int64_t count = 0;
  };

  static Open &getOpen() {
    // Never destroyed, as offers may end while the process exits.
    static auto *open = new Open;
    return *open;
  }
};

/// What XLA keeps for each custom call.
struct CallState {
  static ffi::TypeId id;
  Code code;
};
ffi::TypeId CallState::id = {};

} // namespace

static constexpr const char *kNoOffer =
    "this program calls code that TensorOpt compiled in another process, or "
    "has freed; lower it again";

llvm::Expected<mlir::topt::HostFunction>
python::bindOffer(const mlir::topt::HostCallSite &site) {
  auto number = site.attributes.getAs<mlir::IntegerAttr>("offer");
  Code code = number ? Offer::takeUp(int64_t(
                           number.getValue().getLimitedValue(INT64_MAX - 1)))
                     : nullptr;
  // Narrow elements come as bytes.
  auto fit = [](mlir::TypeRange types, llvm::ArrayRef<Shape> shapes) {
    return llvm::equal(types, shapes, [](mlir::Type type, const Shape &shape) {
      std::optional<Shape> given = toShape(type);
      return given && countBytes(*given) == countBytes(shape);
    });
  };
  if (!code || !fit(site.operands, code->arguments) ||
      !fit(site.results, code->getResults()))
    return fail("cannot run: {0}", kNoOffer);
  return [code](void *const *buffers) { return code->run(buffers); };
}

static ffi::ErrorOr<std::unique_ptr<CallState>> instantiate(int64_t offer) {
  if (Code code = Offer::takeUp(offer))
    return std::make_unique<CallState>(CallState{std::move(code)});
  return ffi::Unexpected(ffi::Error::InvalidArgument(kNoOffer));
}

static ffi::Error execute(CallState *state, ffi::RemainingArgs arguments,
                          ffi::RemainingRets results) {
  const Offered &code = *state->code;
  llvm::SmallVector<void *, 16> buffers;
  // A program that was saved by another process may name an unrelated offer.
  bool fits = arguments.size() == code.arguments.size() &&
              results.size() == code.getResults().size();
  auto add = [&](const ffi::AnyBuffer &buffer, const Shape &shape) {
    fits = buffer.size_bytes() == countBytes(shape);
    buffers.push_back(buffer.untyped_data());
  };
  for (size_t i = 0; fits && i < arguments.size(); ++i)
    add(*arguments.get<ffi::AnyBuffer>(i), code.arguments[i]);
  for (size_t i = 0; fits && i < results.size(); ++i)
    add(**results.get<ffi::AnyBuffer>(i), code.getResults()[i]);
  if (!fits)
    return ffi::Error::InvalidArgument("the buffers do not fit " +
                                       code.getCode().getSignature().str());

  if (llvm::Error error = code.run(buffers.data()))
    return {ffi::ErrorCode::kAborted, llvm::toString(std::move(error))};
  return ffi::Error::Success();
}

XLA_FFI_DEFINE_HANDLER(kInstantiate, instantiate,
                       ffi::Ffi::BindInstantiate().Attr<int64_t>("offer"));
XLA_FFI_DEFINE_HANDLER(kExecute, execute,
                       ffi::Ffi::Bind()
                           .Ctx<ffi::State<CallState>>()
                           .RemainingArgs()
                           .RemainingRets());

static nb::list describeResults(const Offer &offer) {
  nb::list results;
  for (const Shape &shape : offer.code->getResults())
    results.append(describe(shape));
  return results;
}

/// For each donor, the result that it becomes, if XLA would let it.
static nb::dict findAliases(const Offer &offer) {
  const Offered &code = *offer.code;
  nb::dict aliases;
  for (auto [i, shape] : llvm::enumerate(code.getResults()))
    if (auto donor = code.getCode().getDonor(i);
        donor && code.arguments[*donor] == shape)
      aliases[nb::cast(*donor)] = i;
  return aliases;
}

void python::defineFfi(nb::module_ &module) {
  nb::class_<Offer>(module, "Offer")
      .def("__init__",
           [](Offer *self, const Function &function, nb::iterable arguments) {
             llvm::SmallVector<Shape, 8> shapes;
             for (nb::handle argument : arguments)
               shapes.push_back(getShapeOf(argument));
             new (self) Offer(function.prepare(shapes));
           })
      .def_ro("number", &Offer::number)
      .def_prop_ro("results", describeResults)
      .def_prop_ro("aliases", findAliases);

  static constexpr XLA_FFI_TypeInfo stateInfo = ffi::MakeTypeInfo<CallState>();
  nb::dict state;
  state["type_id"] = nb::capsule(&CallState::id);
  state["type_info"] = nb::capsule(&stateInfo);
  module.attr("FFI_STATE") = state;

  nb::dict handlers;
  handlers["instantiate"] = nb::capsule(reinterpret_cast<void *>(kInstantiate));
  handlers["execute"] = nb::capsule(reinterpret_cast<void *>(kExecute));
  module.attr("FFI_HANDLERS") = handlers;
}
