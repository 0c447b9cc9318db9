# All the examples that use an installed TensorOpt. Each folder is also a project of its own:
#
#   cmake -S examples/client -B /tmp/client -DCMAKE_PREFIX_PATH=<prefix> && cmake --build /tmp/client
cmake_minimum_required(VERSION 3.20)
project(TensorOptExamples C CXX)

add_subdirectory(ahead_of_time)
add_subdirectory(client)
add_subdirectory(host)
