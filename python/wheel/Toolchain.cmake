# The initial cache of a build that pip starts. It prefers the tools that come with MLIR, which are
# far quicker than the system's, unless CC, CXX, LDFLAGS or CMAKE_ARGS choose others.

find_program(TOPT_CLANG clang-22)
find_program(TOPT_CLANGXX clang++-22)
find_program(TOPT_LLD ld.lld-22)
if(TOPT_CLANG AND TOPT_CLANGXX AND NOT DEFINED ENV{CC} AND NOT DEFINED ENV{CXX})
  set(CMAKE_C_COMPILER ${TOPT_CLANG} CACHE STRING "")
  set(CMAKE_CXX_COMPILER ${TOPT_CLANGXX} CACHE STRING "")
  if(TOPT_LLD AND NOT DEFINED ENV{LDFLAGS})
    foreach(kind EXE MODULE SHARED)
      set(CMAKE_${kind}_LINKER_FLAGS -fuse-ld=lld CACHE STRING "")
    endforeach()
  endif()
endif()
set(CMAKE_CXX_FLAGS_RELEASE -O2 CACHE STRING "")
set(TOPT_STATIC_MLIR ON CACHE BOOL "")
