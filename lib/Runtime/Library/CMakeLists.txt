# What library calls name. Each function also has a line in Functions.def.
find_path(KISSFFT_INCLUDE_DIR kissfft/kissfft.hh REQUIRED
  DOC "Where KISS FFT's headers are (libkissfft-dev on Debian)")
target_include_directories(TensorOptRuntime SYSTEM PRIVATE ${KISSFFT_INCLUDE_DIR})

target_sources(TensorOptRuntime PRIVATE
  Fft.cpp
  Householder.cpp
  Lapack.cpp
  Matrix.cpp
  OpenBlas.cpp
  Spectral.cpp
  Triangular.cpp
)
# A butterfly is no place for C's recovery of infinite complex products.
set_source_files_properties(Fft.cpp TARGET_DIRECTORY TensorOptRuntime
  PROPERTIES COMPILE_OPTIONS -fcx-limited-range)
