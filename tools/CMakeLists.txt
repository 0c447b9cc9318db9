topt_add_library(TensorOptToolSupport Tool.cpp Values.cpp LINK TensorOptFormats)
target_include_directories(TensorOptToolSupport INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_definitions(TensorOptToolSupport PRIVATE TOPT_VERSION="${PROJECT_VERSION}")

add_subdirectory(tensor-opt)
add_subdirectory(tensor-run)
add_subdirectory(plugin)

set_target_properties(tensor-opt tensor-run PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS tensor-opt tensor-run DESTINATION bin COMPONENT Tools)
