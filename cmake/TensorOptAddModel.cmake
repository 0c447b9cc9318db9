# tensoropt_add_model(<name> <program> [FLAGS <flags of tensor-opt>...])
#
# Compiles <program> ahead of time into the static library <name>, whose header "<name>.h" declares
# the C function <name>.
function(tensoropt_add_model name program)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "" FLAGS)
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tensoropt_add_model(${name}) does not take '${arg_UNPARSED_ARGUMENTS}'; "
                        "flags of tensor-opt follow the word FLAGS")
  endif()
  get_filename_component(program "${program}" ABSOLUTE)
  set(directory "${CMAKE_CURRENT_BINARY_DIR}/${name}.model")
  file(MAKE_DIRECTORY "${directory}")
  add_custom_command(OUTPUT "${directory}/${name}.o" "${directory}/${name}.h"
    COMMAND TensorOpt::tensor-opt "${program}" --emit=object -o "${directory}/${name}.o"
            "--header=${directory}/${name}.h" "--entry-name=${name}" ${arg_FLAGS}
    DEPENDS "${program}" "$<TARGET_FILE:TensorOpt::tensor-opt>"
    COMMENT "Compiling the model ${name}"
    VERBATIM)

  add_library(${name} STATIC "${directory}/${name}.o" "${directory}/${name}.h")
  if(CMAKE_C_COMPILER_LOADED)
    set_property(TARGET ${name} PROPERTY LINKER_LANGUAGE C)
  else()
    set_property(TARGET ${name} PROPERTY LINKER_LANGUAGE CXX)
  endif()
  target_include_directories(${name} INTERFACE "${directory}")
  # The installed runtime is for the machine that runs the build.
  if(CMAKE_CROSSCOMPILING)
    target_link_libraries(${name} INTERFACE m)
  else()
    target_link_libraries(${name} INTERFACE TensorOpt::Runtime)
  endif()
endfunction()
