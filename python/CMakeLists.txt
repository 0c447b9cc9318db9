# The package tensor_opt, laid out in the build tree under python/.

if(NOT Python_EXECUTABLE AND EXISTS ${PROJECT_SOURCE_DIR}/.venv/bin/python)
  set(Python_EXECUTABLE ${PROJECT_SOURCE_DIR}/.venv/bin/python)
endif()
find_package(Python 3.11 QUIET COMPONENTS Interpreter Development.Module NumPy)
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
nanobind_add_module(_native NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS
  Arrays.cpp Errors.cpp Function.cpp Interrupt.cpp Module.cpp)
target_sources(_native PRIVATE Builder.cpp Compiling.cpp DeviceArray.cpp DLPack.cpp Ffi.cpp Ops.cpp)
set_source_files_properties(Ffi.cpp PROPERTIES COMPILE_OPTIONS "-isystem;${jaxlib}/include")
# Long to optimise, and never where the time goes.
set_source_files_properties(Builder.cpp Ops.cpp PROPERTIES COMPILE_OPTIONS -O0)
target_link_libraries(_native PRIVATE
  TensorOptAPI TensorOptMLIR TensorOptOptions Python::NumPy)
target_compile_definitions(_native PRIVATE TOPT_VERSION="${PROJECT_VERSION}")
# Another copy of LLVM, such as jaxlib's, may share the process.
target_link_options(_native PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

set(sources ${CMAKE_CURRENT_SOURCE_DIR}/tensor_opt)
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${sources}
     ${sources}/*.py ${sources}/*.pyi ${sources}/py.typed)
foreach(file IN LISTS files)
  cmake_path(GET file PARENT_PATH directory)
  file(MAKE_DIRECTORY ${package}/${directory})
  file(CREATE_LINK ${sources}/${file} ${package}/${file} SYMBOLIC)
endforeach()

if(TOPT_STATIC_MLIR)
  add_subdirectory(wheel)
endif()

# The same module for the GPU bundle, whose Python is not the one that builds it.
set(TOPT_BUNDLE_PYTHON_HEADERS "" CACHE PATH "The folder of the GPU bundle's Python.h")
if(TOPT_BUNDLE_PYTHON_HEADERS)
  get_target_property(module_sources _native SOURCES)
  cmake_path(GET nanobind_ROOT PARENT_PATH nanobind)
  add_library(bundle-native MODULE EXCLUDE_FROM_ALL
    ${module_sources} ${nanobind}/src/nb_combined.cpp)
  target_include_directories(bundle-native SYSTEM PRIVATE ${TOPT_BUNDLE_PYTHON_HEADERS}
    ${Python_NumPy_INCLUDE_DIRS} ${nanobind}/include ${nanobind}/ext/robin_map/include)
  target_compile_definitions(bundle-native PRIVATE NDEBUG TOPT_VERSION="${PROJECT_VERSION}")
  target_compile_options(bundle-native PRIVATE -fno-strict-aliasing -fvisibility=hidden)
  target_link_libraries(bundle-native PRIVATE TensorOptAPI TensorOptMLIR TensorOptOptions)
  target_link_options(bundle-native PRIVATE LINKER:--exclude-libs,ALL)
  set_target_properties(bundle-native PROPERTIES
    PREFIX "" OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/bundle)
endif()
