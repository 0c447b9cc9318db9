topt_add_library(TensorOptAheadOfTime
  CpuCheck.cpp
  Definition.cpp
  Header.cpp
  Names.cpp
  SizeTable.cpp
  ALONE AheadOfTime.cpp
  LINK TensorOptFormats)
