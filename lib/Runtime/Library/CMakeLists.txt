# What library calls name. Each function also has a line in Functions.def.
target_sources(TensorOptRuntime PRIVATE
  Checks.cpp
  Cholesky.cpp
  Householder.cpp
  Lapack.cpp
  Lu.cpp
  Matrix.cpp
  OpenBlas.cpp
  Seed.cpp
  Solves.cpp
  Spectral.cpp
  Transpose.cpp
  VectorRoutines.cpp
)
add_subdirectory(Vector)
