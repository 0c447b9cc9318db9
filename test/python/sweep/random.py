"""jax.random. The bits are the same as XLA's, so the samples are too."""

import jax
import numpy as np

from sweep.table import NO_PROGRAM, Table
from sweep.values import DEFINITE, KEY, POSITIVE, POSITIVE2, UNIT, V, X

table = Table(jax.random)
add = table.add
A, B, P = POSITIVE[0], POSITIVE2[0], UNIT[0]

add("PRNGKey key", np.int32(2026))
add("clone key_data split wrap_key_data", KEY)
add("fold_in", KEY, np.int32(5))
add("bits cauchy exponential gumbel laplace logistic maxwell normal rademacher", KEY, (4, 11))
add("uniform", KEY, (4, 11), minval=-A, maxval=B)
add("randint", KEY, (4, 11), np.int32(-5), np.int32(1000))
add("bernoulli geometric lognormal", KEY, P)
add("chisquare dirichlet gamma loggamma pareto rayleigh wald", KEY, A)
# In a mix of small and large rates JAX runs its rejection loop on stand-ins of 1e5, where a
# rounding decides when the loop ends, and with that every large sample.
add("poisson", KEY, A)
add("poisson", KEY, 10 + 5 * A)
add("t", KEY, A, (11,))
add("beta f", KEY, A, B)
add("double_sided_maxwell weibull_min", KEY, A[0], B[0], (11,))
add("binomial", KEY, P, via=lambda f, key, p: f(key, 50, p))
add("multinomial", KEY, P / P.sum(), via=lambda f, key, p: f(key, 50, p))
add("categorical permutation", KEY, X)
add("choice", KEY, V, (5,), replace=False, p=P)
add("generalized_normal", KEY, A[0], (11,))
add("multivariate_normal", KEY, V[:5], DEFINITE, (3,))
add("ball orthogonal", KEY, 5)
add("triangular", KEY, -A, P, B + 1)
add("truncated_normal", KEY, -P, B)

table.leave_out(NO_PROGRAM, "key_dtype key_impl")
