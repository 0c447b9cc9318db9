cmake_minimum_required(VERSION 3.20)
project(ClientExample C CXX)

find_package(TensorOpt REQUIRED)

add_executable(solve solve.cpp)
target_link_libraries(solve PRIVATE TensorOpt::Client)

add_executable(square square.c)
target_link_libraries(square PRIVATE TensorOpt::Client)

find_package(GTest)
if(GTest_FOUND)
  add_executable(floor_test floor_test.cpp)
  target_link_libraries(floor_test PRIVATE TensorOpt::Client GTest::gtest_main)
endif()
