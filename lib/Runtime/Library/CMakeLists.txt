# What library calls name. Each function also has a line in Functions.def.
target_sources(TensorOptRuntime PRIVATE
  Checks.cpp
  Cholesky.cpp
  Fft.cpp
  FftChirp.cpp
  FftLines.cpp
  FftMoves.cpp
  FftOdd.cpp
  FftPasses.cpp
  FftPlan.cpp
  Householder.cpp
  HouseholderLanes.cpp
  JacobiLanes.cpp
  Lapack.cpp
  Lu.cpp
  Matrix.cpp
  MatrixLanes.cpp
  OpenBlas.cpp
  PaddedFactors.cpp
  PaddedMatrix.cpp
  PaddedQr.cpp
  Reflectors.cpp
  Seed.cpp
  Solves.cpp
  Spectral.cpp
  Transpose.cpp
)
# A butterfly is no place for C's recovery of infinite complex products.
set_source_files_properties(Fft.cpp FftChirp.cpp FftLines.cpp FftOdd.cpp FftPlan.cpp
  TARGET_DIRECTORY TensorOptRuntime PROPERTIES COMPILE_OPTIONS -fcx-limited-range)
# A square root that may set errno is not vectorised.
set_source_files_properties(HouseholderLanes.cpp JacobiLanes.cpp
  TARGET_DIRECTORY TensorOptRuntime PROPERTIES COMPILE_OPTIONS -fno-math-errno)
