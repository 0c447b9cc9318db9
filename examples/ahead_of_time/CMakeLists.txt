cmake_minimum_required(VERSION 3.20)
project(AheadOfTimeExample C)

find_package(TensorOpt REQUIRED)

tensoropt_add_model(layer layer.mlir)
tensoropt_add_model(smooth smooth.mlir FLAGS --threads=4)

add_executable(models models.c)
target_link_libraries(models PRIVATE layer smooth)

tensoropt_add_model(rows rows.mlir FLAGS --estimates=64x2)

add_executable(batches batches.c)
target_link_libraries(batches PRIVATE rows)
