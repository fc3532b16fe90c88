"""Kernel sums from Python: python3 examples/python/demo.py"""

import kdelb
import numpy as np

table = np.random.default_rng(0).normal(size=(100_000, 3))
sources, weights, targets = table[:, :2], table[:, 2], table[:3, :2]  # views, and never copied
gaussian = kdelb.Kernel.gaussian(scale=0.5)
print("Gaussian:", kdelb.kernel_sum(gaussian, sources, targets, weights, eps=1e-9))

tent = kdelb.Kernel.custom(lambda u: np.maximum(1 - np.sqrt(u), 0), scale=4)
print("A profile in Python:", kdelb.kernel_sum(tent, sources, targets))

print("500 bits:", *kdelb.precise_sum(gaussian, sources[:100], targets[:1], bits=500))

try:
    kdelb.kernel_sum(gaussian, sources, table[:3])
except kdelb.Error as error:
    print("Refused:", error)
