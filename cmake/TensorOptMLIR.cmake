# Finds MLIR 22 and defines TensorOptMLIR, the target through which we use it.

find_program(TOPT_LLVM_CONFIG NAMES llvm-config-22 llvm-config)
if(TOPT_LLVM_CONFIG)
  execute_process(COMMAND ${TOPT_LLVM_CONFIG} --prefix
                  OUTPUT_VARIABLE llvm_prefix OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
find_package(MLIR REQUIRED CONFIG HINTS ${llvm_prefix}/lib/cmake/mlir)
if(NOT LLVM_VERSION_MAJOR EQUAL 22)
  message(FATAL_ERROR "TensorOpt needs MLIR 22, but ${MLIR_DIR} holds "
                      "${LLVM_PACKAGE_VERSION}. Set MLIR_DIR to another.")
endif()

option(TOPT_STATIC_MLIR "Link MLIR statically: slower to link, but faster to start" OFF)

add_library(TensorOptMLIR INTERFACE)
target_include_directories(TensorOptMLIR SYSTEM INTERFACE
                           ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
if(TOPT_STATIC_MLIR)
  # By file, since the CMake targets of the archives link the shared LLVM. The linker takes only
  # what is used.
  file(GLOB archives ${LLVM_LIBRARY_DIR}/libMLIR*.a ${LLVM_LIBRARY_DIR}/libLLVM*.a)
  target_link_libraries(TensorOptMLIR INTERFACE "$<LINK_GROUP:RESCAN,${archives}>" z zstd)
  target_link_options(TensorOptMLIR INTERFACE LINKER:--gc-sections)
elseif(TARGET MLIR AND TARGET LLVM)
  target_link_libraries(TensorOptMLIR INTERFACE MLIR LLVM)
else()
  llvm_map_components_to_libnames(llvm_libraries
    OrcJIT Passes ${LLVM_TARGETS_TO_BUILD})
  get_property(mlir_libraries GLOBAL PROPERTY MLIR_ALL_LIBS)
  target_link_libraries(TensorOptMLIR INTERFACE ${mlir_libraries} ${llvm_libraries})
endif()
if(NOT LLVM_ENABLE_RTTI)
  target_compile_options(TensorOptMLIR INTERFACE -fno-rtti)
endif()
