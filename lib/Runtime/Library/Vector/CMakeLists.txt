# Compiles this folder for one width of vectors, which ARGN defines.
function(topt_add_vector_routines name)
  add_library(${name} OBJECT
    Fft.cpp
    FftChirp.cpp
    FftLines.cpp
    FftMoves.cpp
    FftOdd.cpp
    FftPasses.cpp
    FftPlan.cpp
    HouseholderLanes.cpp
    JacobiLanes.cpp
    MatrixLanes.cpp
    PaddedFactors.cpp
    PaddedMatrix.cpp
    PaddedQr.cpp
    PaddedSolves.cpp
    Reflectors.cpp
    Routines.cpp)
  target_link_libraries(${name} PRIVATE TensorOptOptions)
  target_compile_definitions(${name} PRIVATE ${ARGN})
  # A butterfly is no place for C's recovery of infinite complex products, and a square root that
  # may set errno is not vectorised.
  target_compile_options(${name} PRIVATE -O2 -fcx-limited-range -fno-math-errno -fopenmp-simd)
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_sources(TensorOptRuntime PRIVATE $<TARGET_OBJECTS:${name}>)
endfunction()

# It instantiates a member of what FftPlan.cpp instantiates whole.
set_property(SOURCE FftPasses.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)
topt_add_vector_routines(TensorOptNarrowRoutines)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  topt_add_vector_routines(TensorOptWideRoutines TOPT_AVX512)
endif()
