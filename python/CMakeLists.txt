# The package tensor_opt, laid out in the build tree under python/.

if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module NumPy
             ${SKBUILD_SABI_COMPONENT})
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind CONFIG QUIET)
  # Only for the headers of XLA's FFI.
  execute_process(COMMAND ${Python_EXECUTABLE} -c "import jaxlib; print(jaxlib.__path__[0])"
                  OUTPUT_VARIABLE jaxlib OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(NOT nanobind_FOUND OR NOT jaxlib)
  message(NOTICE "Leaving out the Python package: it needs Python 3.11 or later with its headers, "
                 "numpy, nanobind and jaxlib. Python_EXECUTABLE chooses the interpreter.")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/tensor_opt)
set(module_sources Arrays.cpp Builder.cpp Callbacks.cpp Compiling.cpp DeviceArray.cpp DLPack.cpp
                   Errors.cpp Ffi.cpp ForeignApi.cpp ForeignHandler.cpp Function.cpp Interrupt.cpp
                   Module.cpp Ops.cpp Plugin.cpp)
set_source_files_properties(Ffi.cpp ForeignApi.cpp ForeignHandler.cpp
                            PROPERTIES COMPILE_OPTIONS "-isystem;${jaxlib}/include")
# Long to optimise, and never where the time goes.
set_source_files_properties(Builder.cpp Ops.cpp PROPERTIES COMPILE_OPTIONS -O0)

# The stable ABI applies when pip builds it for Python 3.12 or later.
nanobind_add_module(_native STABLE_ABI NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${module_sources})
set(modules _native)

# A second module lets one tree serve two Pythons: each loads the file that suits it. nanobind's
# own functions know only the Python that CMake found.
set(TOPT_ABI3_PYTHON "" CACHE FILEPATH "Python 3.12 or later, to build _native.abi3.so for as well")
if(TOPT_ABI3_PYTHON)
  execute_process(
    COMMAND ${TOPT_ABI3_PYTHON} -c "import sysconfig; print(sysconfig.get_path('include'))"
    OUTPUT_VARIABLE abi3_headers OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  cmake_path(GET nanobind_ROOT PARENT_PATH nanobind)
  add_library(nanobind-abi3 STATIC EXCLUDE_FROM_ALL ${nanobind}/src/nb_combined.cpp)
  target_include_directories(nanobind-abi3 SYSTEM
    PUBLIC ${abi3_headers} ${nanobind}/include PRIVATE ${nanobind}/ext/robin_map/include)
  target_compile_definitions(nanobind-abi3
    PUBLIC Py_LIMITED_API=0x030C0000 PRIVATE NB_BUILD NB_COMPACT_ASSERTIONS)
  target_compile_options(nanobind-abi3 PUBLIC -fvisibility=hidden PRIVATE -fno-strict-aliasing)

  add_library(_native-abi3 MODULE ${module_sources})
  target_link_libraries(_native-abi3 PRIVATE nanobind-abi3)
  target_link_options(_native-abi3 PRIVATE LINKER:--gc-sections)
  # Without compile commands, clang-tidy reads each source once.
  set_target_properties(_native-abi3 PROPERTIES
    PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so EXPORT_COMPILE_COMMANDS OFF)
  add_dependencies(_native _native-abi3)
  list(APPEND modules _native-abi3)
endif()

foreach(module IN LISTS modules)
  target_link_libraries(${module} PRIVATE TensorOptClient TensorOptPJRT TensorOptMLIR
    TensorOptOptions)
  target_include_directories(${module} SYSTEM PRIVATE ${Python_NumPy_INCLUDE_DIRS})
  target_compile_definitions(${module} PRIVATE TOPT_VERSION="${PROJECT_VERSION}")
  # Another copy of LLVM, such as jaxlib's, may share the process.
  target_link_options(${module} PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
endforeach()

file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     jax_plugins/*.py tensor_opt/*.py tensor_opt/*.pyi tensor_opt/py.typed)
foreach(file IN LISTS files)
  cmake_path(GET file PARENT_PATH directory)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${directory})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${CMAKE_CURRENT_BINARY_DIR}/${file} SYMBOLIC)
endforeach()

if(TOPT_STATIC_MLIR)
  add_subdirectory(wheel)
endif()
