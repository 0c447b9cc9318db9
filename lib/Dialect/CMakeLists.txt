add_subdirectory(Topt)
add_subdirectory(Kernel)
add_subdirectory(Structure)
