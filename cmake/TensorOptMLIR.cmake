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

add_library(TensorOptMLIR INTERFACE)
target_include_directories(TensorOptMLIR SYSTEM INTERFACE
                           ${LLVM_INCLUDE_DIRS} ${MLIR_INCLUDE_DIRS})
if(TARGET MLIR AND TARGET LLVM)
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
