//===- Executable.cpp - What a client may ask about a program -------------===//

#include "PJRT/Executable.h"

#include "Compiler/Compilation.h"
#include "PJRT/Client.h"
#include "PJRT/Serve.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

namespace tensor_opt::pjrt {

Values::Values(llvm::ArrayRef<Shape> shapes,
               llvm::ArrayRef<Annotation> annotations, PJRT_Device &device) {
  for (auto [shape, annotation] : llvm::zip(shapes, annotations)) {
    types.push_back(annotation.isToken ? PJRT_Buffer_Type_TOKEN
                                       : toPjrtType(shape.elementType));
    ranks.push_back(annotation.isToken ? 0 : shape.sizes.size());
    llvm::append_range(sizes,
                       llvm::ArrayRef(shape.sizes).take_front(ranks.back()));
    layouts.push_back({ranks.back()});
    memories.push_back(device.findMemory(annotation.memoryKind));
    lend(memories.back()->kind, memoryKinds.emplace_back(),
         memoryKindSizes.emplace_back());
    bytes += int64_t(*countBytes(shape));
  }
  llvm::append_range(layoutList, llvm::make_pointer_range(layouts));
}

Program::Program(PJRT_Device &device, std::unique_ptr<llvm::MemoryBuffer> given,
                 llvm::StringRef options, std::unique_ptr<Executable> compiled,
                 Recurrence::Duration compileTime)
    : device(device), source(std::move(given)), options(options),
      executable(std::move(compiled)), code(*executable->getFixed()),
      arguments(executable->getSignature().arguments,
                executable->getSignature().annotations, device),
      results(code.getResults(),
              llvm::ArrayRef(executable->getSignature().annotations)
                  .drop_front(arguments.types.size()),
              device),
      fingerprint(llvm::utohexstr(llvm::xxh3_64bits(source->getBuffer())) +
                  llvm::utohexstr(llvm::xxh3_64bits(options))),
      recurrence(*executable, *source, compileTime) {}

template <typename Args>
static const Program &programOf(const Args &args) {
  return *args.executable->program;
}

void serve(PJRT_Executable_Destroy_Args &args) { delete args.executable; }
void serve(PJRT_LoadedExecutable_Destroy_Args &args) { delete args.executable; }
void serve(PJRT_LoadedExecutable_Delete_Args &args) {
  args.executable->isDeleted = true;
}
void serve(PJRT_LoadedExecutable_IsDeleted_Args &args) {
  args.is_deleted = args.executable->isDeleted;
}

void serve(PJRT_LoadedExecutable_GetExecutable_Args &args) {
  args.executable = new PJRT_Executable{args.loaded_executable->program};
}

void serve(PJRT_Executable_Name_Args &args) {
  lend(programOf(args).executable->getSignature().moduleName,
       args.executable_name, args.executable_name_size);
}

void serve(PJRT_Executable_Fingerprint_Args &args) {
  lend(programOf(args).fingerprint, args.executable_fingerprint,
       args.executable_fingerprint_size);
}

void serve(PJRT_LoadedExecutable_Fingerprint_Args &args) {
  lend(programOf(args).fingerprint, args.executable_fingerprint,
       args.executable_fingerprint_size);
}

void serve(PJRT_Executable_GetCompileOptions_Args &args) {
  give(programOf(args).options, args.serialized_bytes,
       args.serialized_bytes_size, args.serialized_compile_options,
       args.serialized_compile_options_deleter);
}

/// The client reads it as StableHLO, which our optimised program is not.
void serve(PJRT_Executable_OptimizedProgram_Args &args) {
  llvm::StringRef source = programOf(args).source->getBuffer();
  PJRT_Program &program = *args.program;
  lend(llvm::StringRef("mlir"), program.format, program.format_size);
  if (program.code) {
    require(program.code_size >= source.size(),
            "the program has {0} bytes, but there is room for {1}",
            source.size(), program.code_size);
    llvm::copy(source, program.code);
  }
  program.code_size = source.size();
}

//===----------------------------------------------------------------------===//
// Its device
//===----------------------------------------------------------------------===//

void serve(PJRT_Executable_NumReplicas_Args &args) { args.num_replicas = 1; }
void serve(PJRT_Executable_NumPartitions_Args &args) {
  args.num_partitions = 1;
}

void serve(PJRT_LoadedExecutable_AddressableDevices_Args &args) {
  lend(programOf(args).device.alone, args.addressable_devices,
       args.num_addressable_devices);
}

void serve(PJRT_LoadedExecutable_AddressableDeviceLogicalIds_Args &args) {
  static constexpr int kReplicaAndPartition[] = {0, 0};
  args.addressable_device_logical_ids = kReplicaAndPartition;
  args.num_addressable_device_logical_ids = 1;
}

void serve(PJRT_LoadedExecutable_GetDeviceAssignment_Args &args) {
  // A DeviceAssignmentProto: one replica of one computation, on device 0.
  give({0x08, 1, 0x10, 1, 0x1a, 3, 0x0a, 1, 0}, args.serialized_bytes,
       args.serialized_bytes_size, args.serialized_device_assignment,
       args.serialized_device_assignment_deleter);
}

// Null says that nothing is sharded.
void serve(PJRT_Shardings_PJRT_Executable_ParameterShardings_Args &args) {
  lend(llvm::ArrayRef<const char *>(), args.shardings, args.num_parameters);
}

void serve(PJRT_Shardings_PJRT_Executable_OutputShardings_Args &args) {
  lend(llvm::ArrayRef<const char *>(), args.shardings, args.num_outputs);
}

//===----------------------------------------------------------------------===//
// Its arguments and results
//===----------------------------------------------------------------------===//

void serve(PJRT_Executable_NumOutputs_Args &args) {
  args.num_outputs = programOf(args).results.types.size();
}

void serve(PJRT_Executable_OutputElementTypes_Args &args) {
  lend(programOf(args).results.types, args.output_types, args.num_output_types);
}

void serve(PJRT_Executable_OutputDimensions_Args &args) {
  lend(programOf(args).results.ranks, args.dim_sizes, args.num_outputs);
  args.dims = programOf(args).results.sizes.data();
}

void serve(PJRT_Executable_ParameterMemoryKinds_Args &args) {
  lend(programOf(args).arguments.memoryKinds, args.memory_kinds,
       args.num_parameters);
  args.memory_kind_sizes = programOf(args).arguments.memoryKindSizes.data();
}

void serve(PJRT_Executable_OutputMemoryKinds_Args &args) {
  lend(programOf(args).results.memoryKinds, args.memory_kinds,
       args.num_outputs);
  args.memory_kind_sizes = programOf(args).results.memoryKindSizes.data();
}

void serve(PJRT_Layouts_PJRT_Executable_GetParameterLayouts_Args &args) {
  lend(programOf(args).arguments.layoutList, args.layouts, args.num_parameters);
}

void serve(PJRT_Layouts_PJRT_Executable_GetOutputLayouts_Args &args) {
  lend(programOf(args).results.layoutList, args.layouts, args.num_outputs);
}

//===----------------------------------------------------------------------===//
// Its costs
//===----------------------------------------------------------------------===//

void serve(PJRT_Executable_SizeOfGeneratedCodeInBytes_Args &args) {
  args.size_in_bytes = programOf(args).code.getCode().getNative().objectBytes;
}

/// Work is counted only for a report, which most programs never need.
void serve(PJRT_Executable_GetCostAnalysis_Args &args) {
  lend(llvm::ArrayRef<PJRT_NamedValue>(), args.properties, args.num_properties);
}

void serve(PJRT_Executable_GetCompiledMemoryStats_Args &args) {
  const Program &program = programOf(args);
  int64_t aliased = 0;
  for (auto [i, shape] : llvm::enumerate(program.code.getResults()))
    if (program.code.getCode().getDonor(i))
      aliased += int64_t(*countBytes(shape));
  const auto &gpu = program.code.getCode().getNative().gpu;
  int64_t temporary =
      gpu ? gpu->arenaBytes : int64_t(program.code.getWorkspaceBytes());
  int64_t peak =
      program.arguments.bytes + program.results.bytes - aliased + temporary;
  args = {.struct_size = args.struct_size,
          .extension_start = args.extension_start,
          .executable = args.executable,
          .generated_code_size_in_bytes =
              program.code.getCode().getNative().objectBytes,
          .argument_size_in_bytes = program.arguments.bytes,
          .output_size_in_bytes = program.results.bytes,
          .alias_size_in_bytes = aliased,
          .temp_size_in_bytes = temporary,
          .peak_memory_in_bytes = peak,
          .total_size_in_bytes = peak,
          .total_allocation_bytes = peak};
}

} // namespace tensor_opt::pjrt
