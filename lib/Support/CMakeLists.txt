topt_add_library(TensorOptSupport Emitter.cpp LapackCall.cpp Scalar.cpp Threads.cpp)
