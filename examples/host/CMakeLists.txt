cmake_minimum_required(VERSION 3.20)
project(HostExample C CXX)

find_package(TensorOpt REQUIRED)

add_executable(toy-opt toy_opt.cpp)
target_link_libraries(toy-opt PRIVATE TensorOpt::Passes)

# MLIR's C API is a static library. It is named by its file, since its target would bring a second
# copy of MLIR.
find_package(MLIR REQUIRED CONFIG HINTS ${TensorOpt_MLIR_DIR})
add_executable(lower lower.c)
target_link_libraries(lower PRIVATE $<TARGET_FILE:MLIRCAPIIR> TensorOpt::Passes)
