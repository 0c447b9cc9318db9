"""Arguments for the sweep. A row of 11 fills a vector of 8 and leaves a remainder."""

import numpy as np

generator = np.random.default_rng(0)


def normal(*shape):
    return generator.standard_normal(shape).astype(np.float32)


def uniform(low, high, *shape):
    return generator.uniform(low, high, shape).astype(np.float32)


def integers(low, high, *shape):
    return generator.integers(low, high, shape).astype(np.int32)


def i32(*values):
    return np.array(values, np.int32)


X, Y = 2 * normal(4, 11), 2 * normal(4, 11)
V, W = normal(11), normal(11)
CUBE = normal(2, 4, 6)
POSITIVE, POSITIVE2 = uniform(0.3, 5, 4, 11), uniform(0.3, 5, 4, 11)
UNIT = uniform(0.05, 0.95, 4, 11)
SIGNED_UNIT = uniform(-0.95, 0.95, 4, 11)
SORTED = np.sort(normal(11))
WITH_NAN = np.where(X > 2, np.float32("nan"), X)
SPECIAL = np.array([0, -0.0, 1, -2.5, np.inf, -np.inf, np.nan], np.float32)
Z = (normal(4, 11) + 1j * normal(4, 11)).astype(np.complex64)

M, N = integers(-40, 40, 4, 11), integers(1, 9, 4, 11)
INDICES, REPEATED = i32(3, 0, 2), integers(0, 6, 11)
MASK, MASK2 = X > 0, Y > 0
KEY = np.array([7, 2026], np.uint32)

SQUARE = normal(5, 5) + 3 * np.eye(5, dtype=np.float32)[::-1]
TALL, RIGHT = normal(7, 5), normal(5, 3)
DEFINITE = TALL.T @ TALL + np.eye(5, dtype=np.float32)
FACTOR = np.linalg.cholesky(DEFINITE)
