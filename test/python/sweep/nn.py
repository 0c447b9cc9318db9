"""jax.nn."""

import jax

from sweep.table import NO_PROGRAM, Table
from sweep.values import CUBE, POSITIVE, N, X, normal

table = Table(jax.nn)
add = table.add

add("celu elu gelu hard_sigmoid hard_silu hard_swish hard_tanh identity leaky_relu log_sigmoid", X)
add("log_softmax mish relu relu6 selu sigmoid silu soft_sign softmax softplus sparse_plus", X)
add("sparse_sigmoid squareplus standardize swish tanh", X)
add("gelu", X, approximate=False)
add("logmeanexp logsumexp", X, axis=1)
add("log1mexp", POSITIVE)
add("glu", CUBE)
add("one_hot", N, 9)
add("dot_product_attention", *(normal(2, 11, heads, 8) for heads in (4, 2, 2)), is_causal=True)
add("scaled_dot_general", CUBE, CUBE, (((2,), (2,)), ((0,), (0,))))

table.leave_out(NO_PROGRAM, "get_scaled_dot_general_config")
table.leave_out("JAX lowers them only for a GPU's cuDNN, whose calls are refused", "scaled_matmul")
