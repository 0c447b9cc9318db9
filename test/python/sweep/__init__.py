"""A call of every public function of JAX's numerical modules, or the reason that there is none."""

from sweep import lax, linalg, nn, numpy, random, special

TABLES = [
    numpy.table,
    numpy.fft,
    lax.table,
    nn.table,
    random.table,
    special.table,
    linalg.numpy,
    linalg.scipy,
    linalg.lax,
]
