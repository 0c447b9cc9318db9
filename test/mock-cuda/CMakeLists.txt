# Stands in for the CUDA driver and cuBLAS in test_cuda_runtime.py.
add_library(mock-cuda MODULE MockCuda.cpp)
target_link_libraries(mock-cuda PRIVATE TensorOptOptions)
set_target_properties(mock-cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
