//===- Client.cpp - A client, its one device, and its memories ------------===//

#include "PJRT/Client.h"

#include "CodeGen/Machines.h"
#include "Compiler/Cache/BuildIdentity.h"
#include "PJRT/Serve.h"
#include "Runtime/Gpu/Device.h"
#include "Runtime/Machine.h"
#include "Runtime/Memory.h"

#include "llvm/Support/xxhash.h"

/// In the order of `Target`.
static constexpr const char *kPlatforms[] = {"tensor_opt", "tensor_opt_cuda",
                                             "tensor_opt_gpu_sim"};

PJRT_Device::PJRT_Device(tensor_opt::Place place)
    : place(place), platform(kPlatforms[int(place.target)]),
      kind(place.device ? place.device->getName() : "cpu"),
      label(platform + ":0") {}

PJRT_Memory *PJRT_Device::findMemory(llvm::StringRef kind) {
  for (PJRT_Memory &memory : memories)
    if (kind.empty() || memory.kind == kind)
      return &memory;
  tensor_opt::pjrt::refuse(PJRT_Error_Code_INVALID_ARGUMENT,
                           "there is no memory of the kind '{0}'", kind);
}

namespace tensor_opt::pjrt {

static constexpr llvm::StringLiteral kVersion = "TensorOpt " TOPT_VERSION;

void requireOneDevice(int64_t replicas, int64_t partitions) {
  if (replicas > 1 || partitions > 1)
    refuse(
        PJRT_Error_Code_UNIMPLEMENTED,
        "TensorOpt runs a program on one device, but this one has {0} and {1}",
        countOf(replicas, "replica"), countOf(partitions, "partition"));
}

//===----------------------------------------------------------------------===//
// The client and its topology
//===----------------------------------------------------------------------===//

static Target readTarget(const PJRT_NamedValue &option) {
  require(option.type == PJRT_NamedValue_kString,
          "the option 'target' must be a string");
  llvm::StringRef name(option.string_value, option.value_size);
  const auto *found = llvm::find(kTargetNames, name);
  require(found != std::end(kTargetNames),
          "the option 'target' must be one of {0}, but is '{1}'",
          llvm::iterator_range(kTargetNames), name);
  return Target(found - kTargetNames);
}

void serve(PJRT_Client_Create_Args &args) {
  Target target = Target::Cpu;
  for (const PJRT_NamedValue &option :
       llvm::ArrayRef(args.create_options, args.num_options)) {
    llvm::StringRef name(option.name, option.name_size);
    if (name == "target")
      target = readTarget(option);
    if (name == "num_nodes" && option.type == PJRT_NamedValue_kInt64 &&
        option.int64_value > 1)
      refuse(PJRT_Error_Code_UNIMPLEMENTED,
             "TensorOpt runs in one process, but num_nodes is {0}",
             option.int64_value);
  }
  args.client = new PJRT_Client{PJRT_Device(valueOf(Place::open(target)))};
}

void serve(PJRT_Client_Destroy_Args &args) { delete args.client; }
void serve(PJRT_Client_ProcessIndex_Args &args) { args.process_index = 0; }
void serve(PJRT_Client_UpdateGlobalProcessInfo_Args &) {}

void serve(PJRT_Client_PlatformName_Args &args) {
  lend(args.client->device.platform, args.platform_name,
       args.platform_name_size);
}

void serve(PJRT_Client_PlatformVersion_Args &args) {
  lend(kVersion, args.platform_version, args.platform_version_size);
}

void serve(PJRT_Client_Devices_Args &args) {
  lend(args.client->device.alone, args.devices, args.num_devices);
}

void serve(PJRT_Client_AddressableDevices_Args &args) {
  lend(args.client->device.alone, args.addressable_devices,
       args.num_addressable_devices);
}

static PJRT_Device *findDevice(PJRT_Client *client, int id) {
  require(id == 0, "there is no device {0}: TensorOpt has only device 0", id);
  return &client->device;
}

void serve(PJRT_Client_LookupDevice_Args &args) {
  args.device = findDevice(args.client, args.id);
}

void serve(PJRT_Client_LookupAddressableDevice_Args &args) {
  args.addressable_device = findDevice(args.client, args.local_hardware_id);
}

void serve(PJRT_Client_AddressableMemories_Args &args) {
  lend(args.client->device.memoryList, args.addressable_memories,
       args.num_addressable_memories);
}

void serve(PJRT_Client_DefaultDeviceAssignment_Args &args) {
  requireOneDevice(args.num_replicas, args.num_partitions);
  require(args.default_assignment_size > 0, "the assignment has no room");
  args.default_assignment[0] = 0;
}

void serve(PJRT_Client_TopologyDescription_Args &args) {
  args.topology = args.client;
}

void serve(PJRT_TopologyDescription_PlatformName_Args &args) {
  lend(args.topology->device.platform, args.platform_name,
       args.platform_name_size);
}

void serve(PJRT_TopologyDescription_PlatformVersion_Args &args) {
  lend(kVersion, args.platform_version, args.platform_version_size);
}

void serve(PJRT_TopologyDescription_GetDeviceDescriptions_Args &args) {
  lend(args.topology->device.alone, args.descriptions, args.num_descriptions);
}

void serve(PJRT_TopologyDescription_Attributes_Args &args) {
  lend(llvm::ArrayRef<PJRT_NamedValue>(), args.attributes, args.num_attributes);
}

void serve(PJRT_TopologyDescription_Serialize_Args &args) {
  give(args.topology->device.platform, args.serialized_bytes,
       args.serialized_bytes_size, args.serialized_topology,
       args.serialized_topology_deleter);
}

/// JAX's cache is keyed by it, so builds and CPUs keep their entries apart.
void serve(PJRT_TopologyDescription_Fingerprint_Args &args) {
  args.fingerprint = llvm::xxh3_64bits(
      (mlir::topt::getBuildIdentity() +
       mlir::topt::getHostMachine().getTargetCPU() + args.topology->device.kind)
          .str());
}

//===----------------------------------------------------------------------===//
// The device
//===----------------------------------------------------------------------===//

void serve(PJRT_DeviceDescription_Id_Args &args) { args.id = 0; }
void serve(PJRT_DeviceDescription_ProcessIndex_Args &args) {
  args.process_index = 0;
}

void serve(PJRT_DeviceDescription_Attributes_Args &args) {
  lend(llvm::ArrayRef<PJRT_NamedValue>(), args.attributes, args.num_attributes);
}

void serve(PJRT_DeviceDescription_Kind_Args &args) {
  lend(args.device_description->kind, args.device_kind, args.device_kind_size);
}

void serve(PJRT_DeviceDescription_DebugString_Args &args) {
  lend(args.device_description->label, args.debug_string,
       args.debug_string_size);
}

void serve(PJRT_DeviceDescription_ToString_Args &args) {
  lend(llvm::StringRef("TensorOptDevice(id=0)"), args.to_string,
       args.to_string_size);
}

void serve(PJRT_Device_GetDescription_Args &args) {
  args.device_description = args.device;
}
void serve(PJRT_Device_IsAddressable_Args &args) { args.is_addressable = true; }
void serve(PJRT_Device_LocalHardwareId_Args &args) {
  args.local_hardware_id = 0;
}
void serve(PJRT_Device_CreateAsyncTrackingEvent_Args &args) {
  args.event = nullptr;
}

void serve(PJRT_Device_GetAttributes_Args &args) {
  lend(llvm::ArrayRef<PJRT_NamedValue>(), args.attributes, args.num_attributes);
  args.device_attributes = nullptr;
  args.attributes_deleter = [](PJRT_Bytes *) {};
}

void serve(PJRT_Device_AddressableMemories_Args &args) {
  lend(args.device->memoryList, args.memories, args.num_memories);
}

void serve(PJRT_Device_DefaultMemory_Args &args) {
  args.memory = args.device->findMemory("");
}

//===----------------------------------------------------------------------===//
// Memory
//===----------------------------------------------------------------------===//

MemoryUse &MemoryUse::get(Target target) {
  static MemoryUse uses[std::size(kTargetNames)];
  return uses[int(target)];
}

static void raiseTo(std::atomic<int64_t> &record, int64_t value) {
  for (int64_t seen = record;
       seen < value && !record.compare_exchange_weak(seen, value);)
    ;
}

void MemoryUse::add(int64_t size) {
  raiseTo(peakBytes, bytes.fetch_add(size, std::memory_order_relaxed) + size);
  raiseTo(largest, size);
  count.fetch_add(1, std::memory_order_relaxed);
}

void serve(PJRT_Device_MemoryStats_Args &args) {
  const Place &place = args.device->place;
  const MemoryUse &use = MemoryUse::get(place.target);
  args = {.struct_size = args.struct_size,
          .extension_start = args.extension_start,
          .device = args.device,
          .bytes_in_use = use.bytes,
          .peak_bytes_in_use = use.peakBytes,
          .peak_bytes_in_use_is_set = true,
          .num_allocs = use.count,
          .num_allocs_is_set = true,
          .largest_alloc_size = use.largest,
          .largest_alloc_size_is_set = true,
          .bytes_limit = place.device ? int64_t(place.device->getMemoryBytes())
                                      : runtime::getMemoryLimit(),
          .bytes_limit_is_set = true,
          .pool_bytes = use.bytes + int64_t(runtime::getRecycledBytes()),
          .pool_bytes_is_set = !place.device};
}

void serve(PJRT_Memory_Id_Args &args) { args.id = args.memory->id; }
void serve(PJRT_Memory_Kind_Id_Args &args) { args.kind_id = args.memory->id; }

void serve(PJRT_Memory_Kind_Args &args) {
  lend(args.memory->kind, args.kind, args.kind_size);
}

void serve(PJRT_Memory_DebugString_Args &args) {
  lend(args.memory->kind, args.debug_string, args.debug_string_size);
}

void serve(PJRT_Memory_ToString_Args &args) {
  lend(args.memory->kind, args.to_string, args.to_string_size);
}

void serve(PJRT_Memory_AddressableByDevices_Args &args) {
  lend(args.memory->device->alone, args.devices, args.num_devices);
}

} // namespace tensor_opt::pjrt
