topt_add_library(TensorOptPJRT
  Buffer.cpp
  Client.cpp
  Compile.cpp
  Event.cpp
  Executable.cpp
  Execute.cpp
  Options.cpp
  Plugin.cpp
  Recurrence.cpp
  Shapes.cpp
  LINK TensorOptExecution)
target_compile_definitions(TensorOptPJRT PRIVATE TOPT_VERSION="${PROJECT_VERSION}")
