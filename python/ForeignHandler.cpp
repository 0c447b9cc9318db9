//===- ForeignHandler.cpp - Calling a handler of XLA's FFI ----------------===//

#include "ForeignHandler.h"

#include "ForeignApi.h"
#include "Support/Failure.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Allocator.h"

#include <atomic>

using namespace tensor_opt;
using namespace tensor_opt::python;
namespace nb = nanobind;

static XLA_FFI_DataType toDataType(mlir::Type type) {
  std::string name = llvm::formatv("{0}", type);
#define TOPT_TYPE(mlir, xla) Case(mlir, XLA_FFI_DataType_##xla)
  // clang-format off
  return llvm::StringSwitch<XLA_FFI_DataType>(llvm::StringRef(name).drop_front(name.starts_with("si")))
      .TOPT_TYPE("i1", PRED).TOPT_TYPE("i8", S8).TOPT_TYPE("i16", S16)
      .TOPT_TYPE("i32", S32).TOPT_TYPE("i64", S64).TOPT_TYPE("ui8", U8)
      .TOPT_TYPE("ui16", U16).TOPT_TYPE("ui32", U32).TOPT_TYPE("ui64", U64)
      .TOPT_TYPE("f16", F16).TOPT_TYPE("bf16", BF16).TOPT_TYPE("f32", F32)
      .TOPT_TYPE("f64", F64).TOPT_TYPE("complex<f32>", C64)
      .TOPT_TYPE("complex<f64>", C128).TOPT_TYPE("f8E5M2", F8E5M2)
      .TOPT_TYPE("f8E4M3", F8E4M3).TOPT_TYPE("f8E4M3FN", F8E4M3FN)
      .TOPT_TYPE("f8E4M3B11FNUZ", F8E4M3B11FNUZ).TOPT_TYPE("f8E3M4", F8E3M4)
      .TOPT_TYPE("f8E5M2FNUZ", F8E5M2FNUZ).TOPT_TYPE("f8E4M3FNUZ", F8E4M3FNUZ)
      .TOPT_TYPE("f8E8M0FNU", F8E8M0FNU).Default(XLA_FFI_DataType_INVALID);
  // clang-format on
#undef TOPT_TYPE
}

namespace {

/// One custom call, described in the FFI's structures.
class ForeignCall {
public:
  llvm::Error prepare(const nb::dict &handlers,
                      const mlir::topt::HostCallSite &site);
  llvm::Error run(void *const *addresses) const;

private:
  template <typename T>
  T *keep(llvm::ArrayRef<T> items) {
    return const_cast<T *>(items.copy(memory).data());
  }
  template <typename T>
  T *keepOne(const T &item) {
    return keep(llvm::ArrayRef(item));
  }
  XLA_FFI_ByteSpan *keepString(llvm::StringRef text) {
    return keepOne(XLA_FFI_ByteSpan{text.copy(memory).data(), text.size()});
  }
  void *keepNumbers(llvm::ArrayRef<llvm::APInt> numbers);
  /// The pointer is null if the FFI has no such kind of attribute.
  std::pair<XLA_FFI_AttrType, void *> describe(mlir::Attribute attribute);
  XLA_FFI_Attrs *describe(mlir::DictionaryAttr attributes);

  llvm::BumpPtrAllocator memory;
  std::array<XLA_FFI_Handler *, XLA_FFI_ExecutionStage_EXECUTE + 1> stages{};
  XLA_FFI_ExecutionContext instantiated;
  /// It lacks the context, the stage and the buffers.
  XLA_FFI_CallFrame frame{XLA_FFI_CallFrame_STRUCT_SIZE};
  /// Of the operands and then the results, without their addresses.
  llvm::SmallVector<XLA_FFI_Buffer, 8> buffers;
};

} // namespace

void *ForeignCall::keepNumbers(llvm::ArrayRef<llvm::APInt> numbers) {
  unsigned bytes = numbers.empty() ? 0 : (numbers[0].getBitWidth() + 7) / 8;
  auto *first = static_cast<uint8_t *>(
      memory.Allocate(bytes * numbers.size() + 1, alignof(double)));
  for (auto [i, number] : llvm::enumerate(numbers))
    llvm::StoreIntToMemory(number, first + i * bytes, bytes);
  return first;
}

std::pair<XLA_FFI_AttrType, void *>
ForeignCall::describe(mlir::Attribute attribute) {
  if (auto text = llvm::dyn_cast<mlir::StringAttr>(attribute))
    return {XLA_FFI_AttrType_STRING, keepString(text)};
  if (auto nested = llvm::dyn_cast<mlir::DictionaryAttr>(attribute))
    return {XLA_FFI_AttrType_DICTIONARY, describe(nested)};

  auto scalar = [&](mlir::Type type, const llvm::APInt &bits) {
    return std::pair(
        XLA_FFI_AttrType_SCALAR,
        keepOne(XLA_FFI_Scalar{toDataType(type), keepNumbers(bits)}));
  };
  if (auto integer = llvm::dyn_cast<mlir::IntegerAttr>(attribute))
    return scalar(integer.getType(), integer.getValue());
  if (auto real = llvm::dyn_cast<mlir::FloatAttr>(attribute))
    return scalar(real.getType(), real.getValue().bitcastToAPInt());

  auto array = [&](mlir::Type type, size_t size, void *data) {
    return std::pair(XLA_FFI_AttrType_ARRAY,
                     keepOne(XLA_FFI_Array{toDataType(type), size, data}));
  };
  if (auto list = llvm::dyn_cast<mlir::DenseArrayAttr>(attribute))
    return array(
        list.getElementType(), list.size(),
        llvm::copy(list.getRawData(),
                   static_cast<char *>(memory.Allocate(
                       list.getRawData().size() + 1, alignof(double)))) -
            list.getRawData().size());
  if (auto reals = llvm::dyn_cast<mlir::DenseFPElementsAttr>(attribute))
    return array(reals.getElementType(), reals.size(),
                 keepNumbers(llvm::map_to_vector(
                     reals, std::mem_fn(&llvm::APFloat::bitcastToAPInt))));
  if (auto integers = llvm::dyn_cast<mlir::DenseIntElementsAttr>(attribute))
    return array(integers.getElementType(), integers.size(),
                 keepNumbers(llvm::to_vector(integers)));
  return {};
}

/// A dictionary is sorted by name, as handlers expect.
XLA_FFI_Attrs *ForeignCall::describe(mlir::DictionaryAttr attributes) {
  llvm::SmallVector<XLA_FFI_AttrType> types;
  llvm::SmallVector<XLA_FFI_ByteSpan *> names;
  llvm::SmallVector<void *> values;
  for (mlir::NamedAttribute attribute : attributes) {
    names.push_back(keepString(attribute.getName()));
    std::tie(types.emplace_back(), values.emplace_back()) =
        describe(attribute.getValue());
    if (!values.back())
      return nullptr;
  }
  return keepOne(XLA_FFI_Attrs{XLA_FFI_Attrs_STRUCT_SIZE, nullptr,
                               std::ssize(types), keep(llvm::ArrayRef(types)),
                               keep(llvm::ArrayRef(names)),
                               keep(llvm::ArrayRef(values))});
}

llvm::Error ForeignCall::prepare(const nb::dict &handlers,
                                 const mlir::topt::HostCallSite &site) {
  const char *const names[] = {"instantiate", "prepare", "initialize",
                               "execute"};
  for (auto [stage, name] : llvm::zip_equal(stages, names))
    if (handlers.contains(name))
      stage = reinterpret_cast<XLA_FFI_Handler *>(
          nb::cast<nb::capsule>(handlers[name]).data());

  XLA_FFI_Attrs *attributes = describe(site.attributes);
  if (!attributes)
    return fail("has an attribute that XLA's FFI cannot pass: {0}",
                site.attributes);
  frame.attrs = *attributes;
  for (mlir::TypeRange types : {site.operands, site.results})
    for (mlir::Type type : types) {
      auto tensor = llvm::cast<mlir::ShapedType>(type);
      buffers.push_back({XLA_FFI_Buffer_STRUCT_SIZE, nullptr,
                         toDataType(tensor.getElementType()), nullptr,
                         tensor.getRank(), keep(tensor.getShape())});
      if (buffers.back().dtype == XLA_FFI_DataType_INVALID)
        return fail("cannot pass {0} to a handler of XLA's FFI", type);
    }
  frame.args = {XLA_FFI_Args_STRUCT_SIZE};
  frame.rets = {XLA_FFI_Rets_STRUCT_SIZE};
  if (XLA_FFI_Handler *instantiate =
          stages[XLA_FFI_ExecutionStage_INSTANTIATE]) {
    frame.ctx = &instantiated;
    if (llvm::Error error = callHandler(instantiate, frame))
      return about("cannot be instantiated", std::move(error));
  }
  frame.args.size = int64_t(site.operands.size());
  frame.args.types = keep<XLA_FFI_ArgType>(
      std::vector(site.operands.size(), XLA_FFI_ArgType_BUFFER));
  frame.rets.size = int64_t(site.results.size());
  frame.rets.types = keep<XLA_FFI_RetType>(
      std::vector(site.results.size(), XLA_FFI_RetType_BUFFER));
  return llvm::Error::success();
}

llvm::Error ForeignCall::run(void *const *addresses) const {
  static std::atomic<int64_t> runs;
  XLA_FFI_ExecutionContext context{instantiated.states, ++runs};
  llvm::SmallVector<XLA_FFI_Buffer, 8> placed = buffers;
  llvm::SmallVector<void *, 8> pointers;
  for (XLA_FFI_Buffer &buffer : placed) {
    buffer.data = *addresses++;
    pointers.push_back(&buffer);
  }
  XLA_FFI_CallFrame call = frame;
  call.ctx = &context;
  call.args.args = pointers.data();
  call.rets.rets = pointers.data() + call.args.size;
  for (XLA_FFI_ExecutionStage stage :
       {XLA_FFI_ExecutionStage_PREPARE, XLA_FFI_ExecutionStage_INITIALIZE,
        XLA_FFI_ExecutionStage_EXECUTE}) {
    call.stage = stage;
    if (stages[stage])
      if (llvm::Error error = callHandler(stages[stage], call))
        return error;
  }
  return llvm::Error::success();
}

llvm::Expected<mlir::topt::HostFunction>
python::bindForeignHandler(const nb::dict &handlers,
                           const mlir::topt::HostCallSite &site) {
  auto call = std::make_shared<ForeignCall>();
  if (llvm::Error error = call->prepare(handlers, site))
    return error;
  return [call](void *const *buffers) { return call->run(buffers); };
}
