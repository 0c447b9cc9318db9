# The libraries that users link, made of the objects of the internal ones, and their installation.

# Appends to the list `result` the project's static libraries that `target` links, and itself.
function(topt_collect_libraries target result)
  if(NOT target MATCHES "^TensorOpt" OR target IN_LIST ${result})
    return()
  endif()
  get_target_property(type ${target} TYPE)
  if(type STREQUAL STATIC_LIBRARY)
    list(APPEND ${result} ${target})
    get_target_property(linked ${target} LINK_LIBRARIES)
    foreach(library IN LISTS linked)
      topt_collect_libraries(${library} ${result})
    endforeach()
  endif()
  return(PROPAGATE ${result})
endfunction()

# Exports only what the version script `map` lists. The runtime's threads outlive a dlclose.
function(topt_export_only target name map)
  target_link_options(${target} PRIVATE LINKER:--version-script=${map} LINKER:-z,nodelete)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} LINK_DEPENDS ${map})
endfunction()

topt_collect_libraries(TensorOptCompiler phases)
list(REMOVE_ITEM phases TensorOptDialect TensorOptRuntime)
list(TRANSFORM phases REPLACE ".+" "$<TARGET_OBJECTS:\\0>")
add_library(TensorOptPasses STATIC ${phases})

# The client hides its MLIR, so a program needs no other and may have its own.
configure_file(Exports.map.in Exports.map @ONLY)
add_library(TensorOptSharedClient SHARED $<TARGET_OBJECTS:TensorOptClient>)
target_link_libraries(TensorOptSharedClient PRIVATE TensorOptFormats TensorOptMLIR)
target_include_directories(TensorOptSharedClient INTERFACE ${PROJECT_SOURCE_DIR}/include)
topt_export_only(TensorOptSharedClient TensorOpt ${CMAKE_CURRENT_BINARY_DIR}/Exports.map)

# The plugin for PJRT's clients. JAX takes it from the Python module, which has the compiler too.
add_library(TensorOptPjrtPlugin MODULE $<TARGET_OBJECTS:TensorOptPJRT>)
target_link_libraries(TensorOptPjrtPlugin PRIVATE TensorOptExecution TensorOptMLIR)
topt_export_only(TensorOptPjrtPlugin TensorOptPjrt ${CMAKE_CURRENT_SOURCE_DIR}/Pjrt.map)
set_target_properties(TensorOptSharedClient TensorOptPjrtPlugin PROPERTIES
  INSTALL_RPATH_USE_LINK_PATH ON)

# For mlir-runner, and other hosts that load the library functions at run time.
add_library(TensorOptSharedRuntime SHARED $<TARGET_OBJECTS:TensorOptRuntime>)
target_link_libraries(TensorOptSharedRuntime PRIVATE TensorOptRuntime)
topt_export_only(TensorOptSharedRuntime TensorOptRunner ${CMAKE_CURRENT_SOURCE_DIR}/Runner.map)

if(TARGET MLIR AND TARGET LLVM)
  get_target_property(shared_mlir MLIR LOCATION)
  get_target_property(shared_llvm LLVM LOCATION)
endif()
include(CMakePackageConfigHelpers)
set(package lib/cmake/TensorOpt)
configure_package_config_file(${PROJECT_SOURCE_DIR}/cmake/TensorOptConfig.cmake.in
  TensorOptConfig.cmake INSTALL_DESTINATION ${package})
write_basic_package_version_file(TensorOptConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME Development)
install(TARGETS TensorOptDialect TensorOptPasses TensorOptSharedClient TensorOptSharedRuntime
        TensorOptPjrtPlugin DESTINATION lib)
# `tensor-opt --emit=shared` links it.
install(TARGETS TensorOptRuntime DESTINATION lib COMPONENT Tools)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ DESTINATION include)
install(DIRECTORY ${PROJECT_BINARY_DIR}/generated/TensorOpt DESTINATION include
        FILES_MATCHING PATTERN *.h.inc)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/TensorOptConfig.cmake
              ${CMAKE_CURRENT_BINARY_DIR}/TensorOptConfigVersion.cmake
              ${PROJECT_SOURCE_DIR}/cmake/TensorOptAddModel.cmake
        DESTINATION ${package})
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE DESTINATION share/doc/TensorOpt)
