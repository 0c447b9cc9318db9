// Gives the kernel of layer.mlir other tiles, and a register tile of 4 by 16:
//
//   tensor-opt layer.mlir --topt-cpu-form-kernels \
//     --transform-preload-library=transform-library-paths=retile.mlir --transform-interpreter \
//     --emit=schedules -o layer.schedules
//   tensor-run layer.mlir --schedules=layer.schedules --explain
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%module: !transform.any_op {transform.readonly}) {
    %product = transform.structured.match ops{["topt_kernel.stage"]}
        attributes {shape = array<i64: 256, 192>, reduced = array<i64: 128>} in %module
        : (!transform.any_op) -> !transform.any_op
    %kernel = transform.get_parent_op %product {op_name = "topt_kernel.kernel"}
        : (!transform.any_op) -> !transform.any_op
    %schedule = transform.param.constant
        #topt_kernel.schedule<pieces = [4, 2], granules = [4, 16], stages = [
          #topt_kernel.product<registers = [4, 16], block = [4, 96], depth = [64], packsColumns = true>,
          #topt_kernel.map<laneLoop = 1, lanes = 16>]> -> !transform.any_param
    transform.annotate %kernel "schedule" = %schedule : !transform.any_op, !transform.any_param
    transform.yield
  }
}
