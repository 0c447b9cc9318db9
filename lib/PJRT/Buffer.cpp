//===- Buffer.cpp - An array that a client holds --------------------------===//

#include "PJRT/Buffer.h"

#include "Execution/Literal.h"
#include "PJRT/Client.h"
#include "PJRT/Event.h"
#include "PJRT/Recurrence.h"
#include "PJRT/Serve.h"
#include "PJRT/Shapes.h"

#include <cstring>

static std::atomic<uint64_t> bufferCount;

static void endBindings(PJRT_Buffer &buffer) {
  for (const auto &weak : std::exchange(buffer.bindings, {}))
    if (auto binding = weak.lock())
      binding->end();
}

PJRT_Buffer::PJRT_Buffer(tensor_opt::PlacedArray array, PJRT_Memory *memory,
                         bool isToken)
    : place(array.place), shape(std::move(array.shape)), memory(memory),
      isToken(isToken),
      serial(bufferCount.fetch_add(1, std::memory_order_relaxed)),
      elements(std::move(array.memory)) {
  tensor_opt::pjrt::MemoryUse::get(place.target)
      .add(int64_t(*tensor_opt::countBytes(shape)));
}

std::shared_ptr<void> PJRT_Buffer::hold() {
  std::lock_guard lock(mutex);
  tensor_opt::pjrt::require(!isDeleted, "Buffer has been deleted or donated.");
  return elements;
}

std::shared_ptr<void> PJRT_Buffer::take() {
  std::lock_guard lock(mutex);
  if (!std::exchange(isDeleted, true))
    tensor_opt::pjrt::MemoryUse::get(place.target)
        .remove(int64_t(*tensor_opt::countBytes(shape)));
  endBindings(*this);
  return std::move(elements);
}

void *PJRT_Buffer::expose(bool isPartOfLoan) {
  std::shared_ptr<void> share = hold();
  tensor_opt::pjrt::check(place.synchronize());
  std::lock_guard lock(mutex);
  isExposed |= !isPartOfLoan || loans.empty();
  endBindings(*this);
  return share.get();
}

namespace tensor_opt::pjrt {

//===----------------------------------------------------------------------===//
// Making one
//===----------------------------------------------------------------------===//

static PJRT_Memory *chooseMemory(PJRT_Client *client, PJRT_Memory *given) {
  return given ? given : client->device.findMemory("");
}

static void requireRowMajor(const Shape &shape,
                            const PJRT_Buffer_MemoryLayout *layout) {
  if (layout && !isRowMajor(shape, readStrides(shape, layout)))
    refuse(PJRT_Error_Code_UNIMPLEMENTED,
           "TensorOpt keeps arrays only in row-major layout");
}

/// A copy in `place` of `elements`, which are on the host.
static PlacedArray pack(const Place &place, const Shape &shape,
                        const void *elements, llvm::ArrayRef<int64_t> strides) {
  if (place.device && isRowMajor(shape, strides))
    return valueOf(place.allocate(shape, elements));
  PlacedArray array = valueOf(Place().allocate(shape));
  packRows(shape, elements, strides, array.memory.get());
  return place.device ? valueOf(place.allocate(shape, array.memory.get()))
                      : array;
}

/// The elements themselves, or a copy if they are on a device.
static std::shared_ptr<void> holdOnHost(PJRT_Buffer &buffer) {
  if (!buffer.place.device)
    return buffer.hold();
  PlacedArray copy = valueOf(Place().allocate(buffer.shape));
  check(buffer.holdArray().download(copy.memory.get()));
  return copy.memory;
}

static bool isAlignedTo(const void *address, size_t alignment) {
  return reinterpret_cast<uintptr_t>(address) % alignment == 0;
}

void serve(PJRT_Client_BufferFromHostBuffer_Args &args) {
  // XLA's rule. Programs change an array that they have passed to JAX, and
  // count on its having been copied wherever XLA would have.
  constexpr size_t kSharedAlignment = 64;
  Shape shape = readShape(args.type, args.dims, args.num_dims);
  requireRowMajor(shape, args.device_layout);
  Dims strides(args.byte_strides, args.byte_strides + args.num_byte_strides);
  if (strides.empty())
    strides = readStrides(shape, nullptr);
  require(strides.size() == shape.sizes.size(),
          "an array needs a stride for each dimension");
  PJRT_Memory *memory = chooseMemory(args.client, args.memory);
  const Place &place = memory->device->place;

  bool mayWrite =
      args.host_buffer_semantics == PJRT_HostBufferSemantics_kMutableZeroCopy;
  if ((mayWrite || args.host_buffer_semantics ==
                       PJRT_HostBufferSemantics_kImmutableZeroCopy) &&
      isAlignedTo(args.data, kSharedAlignment) && isRowMajor(shape, strides) &&
      countElements(shape) > 0 && !place.device) {
    std::shared_ptr<void> shared(createPendingEvent(args.done_with_host_buffer),
                                 const_cast<void *>(args.data));
    args.buffer = new PJRT_Buffer({Place(), shape, shared}, memory);
    args.buffer->isBorrowed = !mayWrite;
    args.buffer->isExposed = true;
    return;
  }
  args.buffer = new PJRT_Buffer(pack(place, shape, args.data, strides), memory,
                                args.type == PJRT_Buffer_Type_TOKEN);
  args.done_with_host_buffer = getReadyEvent();
}

void serve(PJRT_Client_CreateViewOfDeviceBuffer_Args &args) {
  if (args.client->device.place.device)
    refuse(PJRT_Error_Code_UNIMPLEMENTED,
           "TensorOpt makes views only of the host's memory");
  Shape shape = readShape(args.element_type, args.dims, args.num_dims);
  Dims strides = readStrides(shape, args.layout);
  std::shared_ptr<void> shared(
      args.device_buffer_ptr,
      [release = args.on_delete_callback,
       owner = args.on_delete_callback_arg](void *elements) {
        if (release)
          release(elements, owner);
      });
  bool isView = isRowMajor(shape, strides) &&
                isAlignedTo(shared.get(), infoOf(shape).getPartBytes());
  args.buffer =
      new PJRT_Buffer(isView ? PlacedArray{Place(), shape, shared}
                             : pack(Place(), shape, shared.get(), strides),
                      chooseMemory(args.client, args.memory));
  args.buffer->isBorrowed = args.buffer->isExposed = isView;
}

void serve(PJRT_Client_CreateUninitializedBuffer_Args &args) {
  Shape shape =
      readShape(args.shape_element_type, args.shape_dims, args.shape_num_dims);
  requireRowMajor(shape, args.shape_layout);
  PlacedArray array = valueOf(Place().allocate(shape));
  // Recycled memory holds other arrays' data.
  std::memset(array.memory.get(), 0, *countBytes(shape));
  if (const Place &place = args.client->device.place; place.device)
    array = valueOf(place.allocate(shape, array.memory.get()));
  args.buffer =
      new PJRT_Buffer(std::move(array), chooseMemory(args.client, args.memory));
}

static PJRT_Buffer *copyTo(PJRT_Memory *memory, PJRT_Buffer &buffer) {
  const Place &place = memory->device->place;
  return new PJRT_Buffer(
      valueOf(place == buffer.place
                  ? buffer.holdArray().clone()
                  : place.allocate(buffer.shape, holdOnHost(buffer).get())),
      memory, buffer.isToken);
}

void serve(PJRT_Buffer_CopyToDevice_Args &args) {
  args.dst_buffer = copyTo(args.dst_device->findMemory(""), *args.buffer);
}

void serve(PJRT_Buffer_CopyToMemory_Args &args) {
  args.dst_buffer = copyTo(args.dst_memory, *args.buffer);
}

//===----------------------------------------------------------------------===//
// Describing it
//===----------------------------------------------------------------------===//

void serve(PJRT_Buffer_ElementType_Args &args) {
  args.type = args.buffer->isToken ? PJRT_Buffer_Type_TOKEN
                                   : toPjrtType(args.buffer->shape.elementType);
}

void serve(PJRT_Buffer_Dimensions_Args &args) {
  lend(args.buffer->getSizes(), args.dims, args.num_dims);
}

void serve(PJRT_Buffer_UnpaddedDimensions_Args &args) {
  lend(args.buffer->getSizes(), args.unpadded_dims, args.num_dims);
}

void serve(PJRT_Buffer_DynamicDimensionIndices_Args &args) {
  lend(llvm::ArrayRef<size_t>(), args.dynamic_dim_indices,
       args.num_dynamic_dims);
}

void serve(PJRT_Buffer_GetMemoryLayout_Args &args) {
  args.layout = {sizeof(args.layout)};
  args.layout.type = PJRT_Buffer_MemoryLayout_Type_Tiled;
  args.layout.tiled = {sizeof(args.layout.tiled)};
  lend(getMinorToMajor(args.buffer->getSizes().size()),
       args.layout.tiled.minor_to_major, args.layout.tiled.minor_to_major_size);
}

void serve(PJRT_Layouts_PJRT_Buffer_MemoryLayout_Args &args) {
  args.layout = new PJRT_Layout{args.buffer->getSizes().size()};
}

void serve(PJRT_Buffer_OnDeviceSizeInBytes_Args &args) {
  args.on_device_size_in_bytes = *countBytes(args.buffer->shape);
}

void serve(PJRT_Buffer_Device_Args &args) {
  args.device = args.buffer->memory->device;
}
void serve(PJRT_Buffer_Memory_Args &args) { args.memory = args.buffer->memory; }
void serve(PJRT_Buffer_IsOnCpu_Args &args) {
  args.is_on_cpu = !args.buffer->place.device;
}

//===----------------------------------------------------------------------===//
// Reading it
//===----------------------------------------------------------------------===//

/// A client asks for the event only when it is about to wait.
void serve(PJRT_Buffer_ReadyEvent_Args &args) {
  args.buffer->hold();
  check(args.buffer->place.synchronize());
  args.event = getReadyEvent();
}

void serve(PJRT_Buffer_ToHostBuffer_Args &args) {
  const Shape &shape = args.src->shape;
  size_t bytes = *countBytes(shape);
  if (!args.dst) {
    args.dst_size = bytes;
    return;
  }
  require(args.dst_size >= bytes,
          "the array has {0} bytes, but there is room for {1}", bytes,
          args.dst_size);
  // Any dense layout is the row-major order of some transpose.
  Dims wanted = readStrides(shape, args.host_layout),
       ours = readStrides(shape, nullptr);
  auto order = llvm::to_vector(llvm::seq(wanted.size()));
  llvm::sort(order, [&](size_t a, size_t b) { return wanted[a] > wanted[b]; });
  auto permute = [&](const Dims &values) -> Dims {
    return llvm::ArrayRef(
        llvm::map_to_vector(order, [&](size_t d) { return values[d]; }));
  };
  Shape transposed{shape.elementType, permute(shape.sizes)};
  if (!isRowMajor(transposed, permute(wanted)))
    refuse(PJRT_Error_Code_UNIMPLEMENTED, "the host's layout must be dense");
  if (isRowMajor(shape, wanted))
    check(args.src->holdArray().download(args.dst));
  else
    packRows(transposed, holdOnHost(*args.src).get(), permute(ours), args.dst);
  args.event = getReadyEvent();
}

void serve(PJRT_Buffer_CopyRawToHost_Args &args) {
  auto bytes = int64_t(*countBytes(args.buffer->shape));
  require(args.offset >= 0 && args.transfer_size >= 0 &&
              args.transfer_size <= bytes - args.offset,
          "{0} bytes from offset {1} lie outside an array of {2}",
          args.transfer_size, args.offset, bytes);
  std::copy_n(static_cast<char *>(holdOnHost(*args.buffer).get()) + args.offset,
              args.transfer_size, static_cast<char *>(args.dst));
  args.event = getReadyEvent();
}

void serve(PJRT_Buffer_UnsafePointer_Args &args) {
  args.buffer_pointer = args.buffer->expose(/*isPartOfLoan=*/false);
}

void serve(PJRT_Buffer_OpaqueDeviceMemoryDataPointer_Args &args) {
  args.device_memory_ptr = args.buffer->expose(/*isPartOfLoan=*/true);
}

void serve(PJRT_Buffer_IncreaseExternalReferenceCount_Args &args) {
  std::shared_ptr<void> loan = args.buffer->hold();
  std::lock_guard lock(args.buffer->mutex);
  endBindings(*args.buffer);
  args.buffer->loans.push_back(std::move(loan));
}

void serve(PJRT_Buffer_DecreaseExternalReferenceCount_Args &args) {
  // Released after the lock, since that may call the owner of the elements.
  std::shared_ptr<void> loan;
  std::lock_guard lock(args.buffer->mutex);
  require(!args.buffer->loans.empty(), "the buffer has no external reference");
  loan = std::move(args.buffer->loans.back());
  args.buffer->loans.pop_back();
}

//===----------------------------------------------------------------------===//
// Ending it
//===----------------------------------------------------------------------===//

void serve(PJRT_Buffer_Destroy_Args &args) { delete args.buffer; }
void serve(PJRT_Buffer_Delete_Args &args) { args.buffer->take(); }

void serve(PJRT_Buffer_IsDeleted_Args &args) {
  std::lock_guard lock(args.buffer->mutex);
  args.is_deleted = args.buffer->isDeleted;
}

} // namespace tensor_opt::pjrt
