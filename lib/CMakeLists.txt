# In the order of the phases: each uses only those above it.
add_subdirectory(Runtime)
add_subdirectory(Support)
add_subdirectory(Dialect)
add_subdirectory(Import)
add_subdirectory(Transforms)
add_subdirectory(Conversion)
add_subdirectory(Target)
