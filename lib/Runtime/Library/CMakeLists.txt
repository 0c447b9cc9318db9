# What library calls name. Each function also has a line in Functions.def.
target_sources(TensorOptRuntime PRIVATE
)
