//===- DeviceArray.cpp - Arrays that stay on a GPU between calls ----------===//

#include "DeviceArray.h"

#include "Arrays.h"
#include "DLPack.h"
#include "Errors.h"
#include "Runtime/Gpu/Device.h"

using namespace tensor_opt;
using namespace tensor_opt::python;
namespace nb = nanobind;
using Kind = Failure::Kind;

static constexpr uintptr_t kAlignment = 16;

template <typename Work>
static auto withoutGil(const Work &work) {
  nb::gil_scoped_release released;
  return work();
}

void python::synchronize(const Place &place) {
  if (llvm::Error error = withoutGil([&] { return place.synchronize(); }))
    raise(std::move(error));
}

/// In DLPack's terms. The simulator's memory is the host's.
static int getDeviceType(const runtime::Device &device) {
  return device.getStream() ? nb::device::cuda::value : nb::device::cpu::value;
}

DeviceArray DeviceArray::allocate(const Place &place, Shape shape,
                                  const void *contents) {
  return {unwrap(place.allocate(std::move(shape), contents))};
}

static void checkNotDonated(const DeviceArray &array) {
  if (array.memory.use_count() == 0)
    throw nb::value_error("this DeviceArray has been donated");
}

bool DeviceArray::giveUp(nb::handle value, const DeviceArray &borrowed) {
  if (!nb::isinstance<DeviceArray>(value) || borrowed.isLent ||
      borrowed.memory.use_count() != 2)
    return false;
  nb::cast<DeviceArray &>(value).memory.reset();
  return true;
}

static DeviceArray copyOnDevice(const DeviceArray &array) {
  return {unwrap(withoutGil([&] { return array.clone(); }))};
}

std::optional<DeviceArray> DeviceArray::borrow(const Place &home,
                                               nb::handle value) {
  const runtime::Device &device = *home.device;
  auto refuse = [&](Kind kind, const char *problem) {
    raise(fail(kind, "a {0} {1}", nb::inst_name(value).c_str(), problem));
  };
  const char *elsewhere = "is on another device than the target's";
  if (nb::isinstance<DeviceArray>(value)) {
    const auto &own = nb::cast<const DeviceArray &>(value);
    checkNotDonated(own);
    if (own.place != home)
      refuse(Kind::ArgumentType, elsewhere);
    return own;
  }
  if (!device.getStream() || !nb::hasattr(value.type(), "__dlpack_device__"))
    return std::nullopt;
  nb::object place = value.attr("__dlpack_device__")();
  if (!place[0].equal(nb::int_(nb::device::cuda::value)))
    return std::nullopt;
  if (!place[1].equal(nb::int_(0)))
    refuse(Kind::ArgumentType, elsewhere);

  // Given our stream, the lender makes it wait for the elements.
  nb::dict request;
  request["stream"] = reinterpret_cast<uintptr_t>(device.getStream());
  nb::object capsule = requestCapsule(value, request);
  nb::ndarray<nb::ro, nb::c_contig> tensor;
  if (!nb::try_cast(capsule, tensor, /*convert=*/false))
    refuse(Kind::ArgumentShape, "on a GPU must be dense and row-major");
  const ElementInfo *element = fromDLPack(tensor.dtype());
  if (!element)
    refuse(Kind::ArgumentType, "has elements of an unsupported type");
  Dims sizes(tensor.shape_ptr(), tensor.shape_ptr() + tensor.ndim());

  void *data = const_cast<void *>(tensor.data());
  DeviceArray lent{{home, {element->type, sizes}, {data, [tensor](void *) {}}},
                   /*isLent=*/true};
  return reinterpret_cast<uintptr_t>(data) % kAlignment ? copyOnDevice(lent)
                                                        : lent;
}

static DeviceArray toDevice(nb::handle value, int target) {
  Place place = unwrap(Place::open(Target(target)));
  if (std::optional<DeviceArray> there = DeviceArray::borrow(place, value))
    return there->isLent ? copyOnDevice(*there) : *there;
  nb::object array = toNumpy(value);
  Signature signature{"to_device", {getShapeOf(array)}};
  return DeviceArray::allocate(place, signature.arguments.front(),
                               toArgument(array, signature, 0).data);
}

/// A copy of the elements at `address`, where the caller keeps them meanwhile.
static DeviceArray copyFrom(uintptr_t address, nb::handle like, int target) {
  std::shared_ptr<void> unowned(std::shared_ptr<void>(),
                                reinterpret_cast<void *>(address));
  return copyOnDevice(
      {{unwrap(Place::open(Target(target))), getShapeOf(like), unowned}});
}

static nb::object borrowIfThere(nb::handle value, int target) {
  std::optional<DeviceArray> there =
      DeviceArray::borrow(unwrap(Place::open(Target(target))), value);
  return there ? nb::cast(std::move(*there)) : nb::none();
}

static nb::object download(const DeviceArray &array, nb::handle dtype,
                           nb::handle copy) {
  if (copy.is(nb::bool_(false)))
    throw nb::value_error("an array on a GPU reaches numpy only as a copy");
  checkNotDonated(array);
  Array result = allocateResult(array.shape);
  if (llvm::Error error =
          withoutGil([&, array] { return array.download(result.data); }))
    raise(std::move(error));
  return dtype.is_none() ? result.object : result.object.attr("astype")(dtype);
}

/// Waiting for our queue serves whatever stream the borrower names.
static nb::object lend(const DeviceArray &array, const nb::kwargs &request) {
  checkNotDonated(array);
  int deviceType = getDeviceType(*array.place.device);
  nb::object place = request.attr("get")("dl_device");
  if (!place.is_none() && !place.equal(nb::make_tuple(deviceType, 0)))
    throw nb::buffer_error("a DeviceArray is lent only on its own device");
  bool copies = request.attr("get")("copy").is(nb::bool_(true));
  synchronize(array.place);

  auto *loan = new DeviceArray(copies ? copyOnDevice(array) : array);
  nb::capsule owner(loan, [](void *data) noexcept {
    std::unique_ptr<DeviceArray> returned(static_cast<DeviceArray *>(data));
    // The borrower may have queued work on it, on a stream of its own.
    returned->place.device->synchronizeAll();
  });
  llvm::SmallVector<size_t, 6> sizes(array.shape.sizes.begin(),
                                     array.shape.sizes.end());
  nb::object lender =
      nb::cast(nb::ndarray<nb::array_api>(
                   loan->memory.get(), sizes.size(), sizes.data(), owner,
                   nullptr, toDLPack(infoOf(array.shape)), deviceType),
               nb::rv_policy::reference);
  return lender.attr("__dlpack__")(nb::arg("max_version") =
                                       request.attr("get")("max_version"));
}

/// Python's defaults would call every array true, and equal only to itself.
static void defineAsForNumpy(nb::class_<DeviceArray> &type) {
  auto fetch = [](const DeviceArray &array) {
    return download(array, nb::none(), nb::none());
  };
  for (const char *name :
       {"__bool__", "__int__", "__float__", "__complex__", "__index__"})
    type.def(name, [=](const DeviceArray &a) { return fetch(a).attr(name)(); });
  for (const char *name :
       {"__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__"})
    type.def(
        name,
        [=](const DeviceArray &a, nb::handle other) {
          return fetch(a).attr(name)(other);
        },
        nb::arg().none());
  type.attr("__hash__") = nb::none();
}

void python::defineDeviceArray(nb::module_ &module) {
  using Self = const DeviceArray &;
  nb::class_<DeviceArray> type(module, "DeviceArray", nb::is_final(),
                               "An array in a GPU's memory.");
  defineAsForNumpy(type);
  type.def_prop_ro("shape",
                   [](Self a) -> nb::object { return describe(a.shape)[0]; })
      .def_prop_ro("dtype",
                   [](Self a) -> nb::object { return describe(a.shape)[1]; })
      .def("block_until_ready",
           [](nb::handle self) {
             synchronize(nb::cast<Self>(self).place);
             return nb::borrow(self);
           })
      .def("__array__", download, nb::arg("dtype") = nb::none(),
           nb::arg("copy") = nb::none())
      .def("__dlpack__", lend)
      .def("__dlpack_device__",
           [](Self a) {
             return nb::make_tuple(getDeviceType(*a.place.device), 0);
           })
      .def("__repr__", [](Self a) {
        return nb::str("<tensor_opt.DeviceArray {}>")
            .format(a.shape.str().c_str());
      });
  module.def("to_device", toDevice);
  module.def("borrow_on_device", borrowIfThere);
  module.def("copy_on_device", copyFrom);
}
