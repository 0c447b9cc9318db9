add_subdirectory(Kernel)
