topt_add_library(TensorOptSupport Emitter.cpp Scalar.cpp)
