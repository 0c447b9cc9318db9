// Tiles the last op of layer.mlir by rows, and computes its operands tile by tile.
!op = !transform.any_op

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %last = transform.structured.match ops{["topt.abs"]} in %root : (!op) -> !op
    %tiled, %loop = transform.structured.fuse %last tile_sizes [48, 0] : (!op) -> (!op, !op)
    transform.yield
  }
}
