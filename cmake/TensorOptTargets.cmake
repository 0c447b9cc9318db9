# How the project's libraries, tools and generated files are declared.

# Public headers are in include/, internal ones beside their source in lib/.
add_library(TensorOptOptions INTERFACE)
target_include_directories(TensorOptOptions INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib)
target_include_directories(TensorOptOptions SYSTEM INTERFACE
  ${PROJECT_BINARY_DIR}/generated)
target_compile_options(TensorOptOptions INTERFACE
  -Wall -Wextra -Wno-unused-parameter -Wno-missing-field-initializers
  -fvisibility-inlines-hidden
  # Lets ccache reuse objects that were built on a precompiled header.
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")

add_library(TensorOptPCH OBJECT ${PROJECT_SOURCE_DIR}/cmake/Precompiled.cpp)
target_link_libraries(TensorOptPCH PRIVATE TensorOptOptions TensorOptMLIR)
target_precompile_headers(TensorOptPCH PRIVATE
  <mlir/Dialect/Affine/IR/AffineOps.h>
  <mlir/Dialect/Arith/IR/Arith.h>
  <mlir/Dialect/Bufferization/IR/Bufferization.h>
  <mlir/Dialect/Complex/IR/Complex.h>
  <mlir/Dialect/Func/IR/FuncOps.h>
  <mlir/Dialect/LLVMIR/LLVMDialect.h>
  <mlir/Dialect/Linalg/IR/Linalg.h>
  <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/MemRef/IR/MemRef.h>
  <mlir/Dialect/SCF/IR/SCF.h>
  <mlir/Dialect/Tensor/IR/Tensor.h>
  <mlir/Dialect/Vector/IR/VectorOps.h>
  <mlir/IR/DialectImplementation.h>
  <mlir/IR/IRMapping.h>
  <mlir/IR/Matchers.h>
  <mlir/Pass/Pass.h>
  <mlir/Pass/PassManager.h>
  <mlir/Transforms/DialectConversion.h>
  <mlir/Transforms/GreedyPatternRewriteDriver.h>
  <llvm/ADT/TypeSwitch.h>
  <llvm/Support/FormatVariadic.h>)

# Every TableGen output; all code that uses MLIR is compiled after it.
add_custom_target(TensorOptGenerated)

# The same with our own ops, which take longer to parse than most files that use them.
add_library(TensorOptPCHWithOps OBJECT ${PROJECT_SOURCE_DIR}/cmake/Precompiled.cpp)
target_link_libraries(TensorOptPCHWithOps PRIVATE TensorOptOptions TensorOptMLIR)
get_target_property(headers TensorOptPCH PRECOMPILE_HEADERS)
target_precompile_headers(TensorOptPCHWithOps PRIVATE ${headers} <TensorOpt/Dialect/Ops.h>)
add_dependencies(TensorOptPCHWithOps TensorOptGenerated)

# topt_tablegen(<input.td> <output> <mlir-tblgen arguments>...)
# <output> is the path by which the file is included.
function(topt_tablegen input output)
  set(path ${PROJECT_BINARY_DIR}/generated/${output})
  cmake_path(ABSOLUTE_PATH input)
  cmake_path(GET path PARENT_PATH directory)
  file(MAKE_DIRECTORY ${directory})
  set(includes ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/lib ${MLIR_INCLUDE_DIRS})
  list(TRANSFORM includes PREPEND -I)
  add_custom_command(OUTPUT ${path}
    COMMAND mlir-tblgen ${ARGN} ${includes} ${input} --write-if-changed -o ${path} -d ${path}.d
    DEPENDS ${input}
    DEPFILE ${path}.d
    COMMENT "Generating ${output}")
  string(MAKE_C_IDENTIFIER "generate_${output}" target)
  add_custom_target(${target} DEPENDS ${path})
  add_dependencies(TensorOptGenerated ${target})
endfunction()

function(topt_use_mlir target precompiled)
  target_link_libraries(${target} PRIVATE TensorOptOptions TensorOptMLIR)
  target_precompile_headers(${target} REUSE_FROM ${precompiled})
  add_dependencies(${target} TensorOptGenerated)
endfunction()

# topt_add_library(<name> [WITH_OPS] <sources>... [ALONE <sources>...] [LINK <libraries>...]),
# built on MLIR. WITH_OPS says that most of the sources include the topt ops. Those that are ALONE
# use a namespace whose names would clash with those of the next file in a batch.
function(topt_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg WITH_OPS "" "ALONE;LINK")
  add_library(${name} STATIC ${arg_UNPARSED_ARGUMENTS} ${arg_ALONE})
  set_property(SOURCE ${arg_ALONE} PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
  target_link_libraries(${name} PUBLIC ${arg_LINK})
  # Files that are compiled together instantiate MLIR's templates once. A larger batch would make
  # an edit wait longer.
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 6)
  if(arg_WITH_OPS)
    topt_use_mlir(${name} TensorOptPCHWithOps)
  else()
    topt_use_mlir(${name} TensorOptPCH)
  endif()
endfunction()

# topt_add_tool(<name> <sources>... [LINK <libraries>...]), built on MLIR.
function(topt_add_tool name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" LINK)
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_link_libraries(${name} PRIVATE ${arg_LINK})
  # The precompiled header is PIC, and clang refuses it in a PIE compilation.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE -fPIC)
  topt_use_mlir(${name} TensorOptPCH)
endfunction()
