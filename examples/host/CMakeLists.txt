cmake_minimum_required(VERSION 3.20)
project(HostExample C CXX)

find_package(TensorOpt REQUIRED)

add_executable(toy-opt toy_opt.cpp)
target_link_libraries(toy-opt PRIVATE TensorOpt::Passes)
