add_subdirectory(CPU)
add_subdirectory(GPU/Schedule)
