"""jax.scipy.special."""

import jax.scipy.special

from sweep.table import NEWEST, OLDEST, Table
from sweep.values import POSITIVE, POSITIVE2, UNIT, X, Y, Z, i32

table = Table(jax.scipy.special)
add = table.add
table.only_in(OLDEST, "bessel_jn")
table.only_in(NEWEST, "betaincinv cosm1 erfcinv gammainccinv gammaincinv iv jn kn ndtri_exp yn")
A, B, P = POSITIVE[0], POSITIVE2[0], UNIT[0]

add("dawsn erf erfc erfcx expit fresnel gamma gammasgn i0 i0e i1 i1e log_ndtr log_softmax", X)
add("cosm1 logsumexp ndtr sici softmax", X)
add("digamma entr exp1 expi factorial gammaln loggamma spence", A)
add("erfcinv erfinv logit ndtri", UNIT)
add("ndtri_exp", -A)
add("iv jn kn yn", 2, A)
add("gammainccinv gammaincinv", P, via=lambda f, y: f(A, y))
add("beta betaln boxcox boxcox1p gammainc gammaincc kl_div poch rel_entr xlog1py xlogy", A, B)
add("comb", A + B, B)
add("owens_t", X, Y)
add("wofz", Z)
add("zeta", A + 1.5, B)
add("expn polygamma", i32(1, 2, 5), A[:3])
add("multigammaln", A + 2, 3)
add("bernoulli", 11)
add("bessel_jn", A + 2, v=3, n_iter=15)
add("betainc betaincinv", P, via=lambda f, x: f(A, B, x))
add("hyp1f1", A, B, P)
add("hyp2f1", A, B, A + B, P / 2)
add("sph_harm_y", i32(1, 2, 3), i32(0, -1, 1), P[:3], A[:3], n_max=3)
