# The install component Wheel. Its module and tools are the usual objects, linked to one shared
# library, so that a wheel holds one copy of MLIR and not three.

set(root ${CMAKE_CURRENT_BINARY_DIR}/tensor_opt)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)

foreach(module IN LISTS modules)
  add_library(wheel-${module} MODULE EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${module}>)
  get_target_property(suffix ${module} SUFFIX)
  set_target_properties(wheel-${module} PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX ${suffix}
    LIBRARY_OUTPUT_DIRECTORY ${root} INSTALL_RPATH $ORIGIN/lib)
  target_link_options(wheel-${module} PRIVATE LINKER:--exclude-libs,ALL)
endforeach()
foreach(tool tensor-opt tensor-run)
  add_executable(wheel-${tool} EXCLUDE_FROM_ALL $<TARGET_OBJECTS:${tool}>)
  set_target_properties(wheel-${tool} PROPERTIES
    OUTPUT_NAME ${tool} RUNTIME_OUTPUT_DIRECTORY ${root}/bin INSTALL_RPATH $ORIGIN/../lib)
endforeach()

# One upstream pass of tensor-opt initialises every back end of LLVM. Empty initialisers keep those
# for other machines out of the library.
set(other_targets ${LLVM_TARGETS_TO_BUILD})
list(REMOVE_ITEM other_targets AArch64 NVPTX X86)
foreach(target IN LISTS other_targets)
  foreach(piece Target TargetInfo TargetMC AsmParser AsmPrinter)
    string(APPEND initializers "__attribute__((weak)) void LLVMInitialize${target}${piece}(void) {}\n")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT OtherTargets.c CONTENT "${initializers}")

set(exports ${CMAKE_CURRENT_BINARY_DIR}/Exports.ld)
add_library(wheel-library SHARED EXCLUDE_FROM_ALL
  ${exports} ${CMAKE_CURRENT_BINARY_DIR}/OtherTargets.c)
set_target_properties(wheel-library PROPERTIES
  OUTPUT_NAME TensorOptWheel LIBRARY_OUTPUT_DIRECTORY ${root}/lib INSTALL_RPATH $ORIGIN
  LINKER_LANGUAGE CXX LINK_DEPENDS ${exports})
# Symbolic, since another copy of LLVM, such as jaxlib's, may share the process.
target_link_options(wheel-library PRIVATE ${exports} LINKER:-Bsymbolic,--build-id)

include(CheckLinkerFlag)
foreach(flag --undefined-version -z,pack-relative-relocs)
  string(MAKE_C_IDENTIFIER "TOPT_LINKER_HAS_${flag}" supported)
  check_linker_flag(CXX LINKER:--fatal-warnings,${flag} ${supported})
  if(${supported})
    target_link_options(wheel-library PRIVATE LINKER:${flag})
  endif()
endforeach()

set(parts ${modules} tensor-opt tensor-run)
foreach(part IN LISTS parts)
  get_target_property(ours ${part} LINK_LIBRARIES)
  set(others ${ours})
  list(FILTER ours INCLUDE REGEX ^TensorOpt)
  list(FILTER others EXCLUDE REGEX ^TensorOpt)
  target_link_libraries(wheel-library PRIVATE ${ours})
  target_link_libraries(wheel-${part} PRIVATE wheel-library ${others})
  target_link_options(wheel-${part} PRIVATE LINKER:--gc-sections)
  set_target_properties(wheel-${part} PROPERTIES LINKER_LANGUAGE CXX)
  list(APPEND objects $<TARGET_OBJECTS:${part}>)
endforeach()

add_custom_command(OUTPUT ${exports}
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/exports.py ${CMAKE_NM} ${exports}
          ${objects}
  DEPENDS exports.py ${objects}
  COMMAND_EXPAND_LISTS
  COMMENT "Listing what the wheel's library exports")

add_custom_target(wheel)
list(TRANSFORM parts PREPEND wheel-)
add_dependencies(wheel ${parts})

set(component COMPONENT Wheel EXCLUDE_FROM_ALL)
install(TARGETS wheel-_native DESTINATION tensor_opt ${component})
if(TARGET wheel-_native-abi3)
  install(TARGETS wheel-_native-abi3 DESTINATION tensor_opt COMPONENT WheelAbi3 EXCLUDE_FROM_ALL)
endif()
install(TARGETS wheel-tensor-opt wheel-tensor-run DESTINATION tensor_opt/bin ${component})
# `tensor-opt --emit=shared` links the runtime.
install(TARGETS wheel-library TensorOptRuntime DESTINATION tensor_opt/lib ${component})
install(CODE "execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND \"${Python_EXECUTABLE}\"
  \"${CMAKE_CURRENT_SOURCE_DIR}/openblas.py\" \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/tensor_opt/lib\")"
  ${component})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/TensorOpt/Runtime
        DESTINATION tensor_opt/include/TensorOpt ${component})
install(DIRECTORY ../jax_plugins ../tensor_opt DESTINATION . ${component} PATTERN __pycache__ EXCLUDE)
install(FILES _tensor_opt_tools.py DESTINATION . ${component})
