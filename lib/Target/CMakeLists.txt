# The host's side of a GPU program is code for a CPU.
add_subdirectory(CPU)
add_subdirectory(GPU)
