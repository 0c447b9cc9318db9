add_subdirectory(CPU)
add_subdirectory(GPU/Schedule)
add_subdirectory(GPU/LLVM)
