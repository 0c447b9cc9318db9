find_package(GTest CONFIG QUIET)
if(NOT TARGET GTest::gmock_main)
  message(NOTICE "Leaving out the unit tests: they need GoogleTest and GoogleMock.")
  return()
endif()

topt_add_tool(unit-tests
  ArraysTest.cpp
  ExecutableTest.cpp
  FatalErrorsTest.cpp
  ImportRegistryTest.cpp
  PipelinesTest.cpp
  RuntimeTest.cpp
  ShortLoopsTest.cpp
  SimulatorTest.cpp
  SizeTest.cpp
  LINK TensorOptFormats GTest::gmock_main)
