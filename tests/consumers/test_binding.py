"""The model binding, against NumPy and the decimal module."""

import decimal
import unittest

import kdelb
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
TABLE = np.random.default_rng(1).normal(size=(300, 7))


def squared_distances(targets: Floats, sources: Floats) -> Floats:
    return np.asarray(((targets[:, None] - sources[None]) ** 2).sum(2), dtype=np.float64)


class BindingTest(unittest.TestCase):
    def test_any_layout_is_viewed_in_place(self) -> None:
        sources, targets, weights = (
            TABLE[::-2, :3],
            np.asfortranarray(TABLE[:9, 3:6]),
            TABLE[:150, 6],
        )
        self.assertEqual(kdelb.view(sources).data, sources.ctypes.data)
        expected = np.exp(-2 * squared_distances(targets, sources)) @ weights
        sums = kdelb.kernel_sum(kdelb.Kernel.gaussian(2), sources, targets, weights)
        np.testing.assert_allclose(sums, expected, atol=1e-9)
        narrow = sources.astype(np.float32)
        np.testing.assert_allclose(
            kdelb.kernel_sum(kdelb.Kernel.gaussian(2), narrow, targets, weights),
            expected,
            atol=1e-4,
        )

    def test_what_cannot_be_viewed_is_refused(self) -> None:
        packed = np.zeros(4, dtype=[("flag", "u1"), ("value", "f8")])["value"]
        for values in (TABLE.astype(">f8"), TABLE.astype(complex), packed, np.zeros((2, 2, 2))):
            self.assertRaises(TypeError, kdelb.view, values)

    def test_a_failure_is_an_exception(self) -> None:
        with self.assertRaisesRegex(kdelb.Error, "KDELB_ERROR_ARGUMENT: targets has a NaN"):
            kdelb.kernel_sum(kdelb.Kernel.gaussian(1), TABLE, np.full((1, 7), np.nan))

    def test_a_callback_is_called_and_its_exception_comes_back(self) -> None:
        cauchy = kdelb.Kernel.custom(lambda u: 1 / (1 + u), 3)
        expected = (1 / (1 + 3 * squared_distances(TABLE, TABLE))).sum(1)
        np.testing.assert_allclose(kdelb.kernel_sum(cauchy, TABLE, TABLE), expected, atol=1e-9)
        faulty = kdelb.Kernel.custom(lambda u: u[len(u)], 1)
        self.assertRaises(IndexError, kdelb.kernel_sum, faulty, TABLE, TABLE)

    def test_500_bits(self) -> None:
        decimal.getcontext().prec = 170
        points = np.array([0.0, 1.0, 2.0])
        (total,) = kdelb.precise_sum(kdelb.Kernel.gaussian(0.5), points, points[:1], bits=500)
        expected = 1 + decimal.Decimal("-0.5").exp() + decimal.Decimal(-2).exp()
        self.assertLess(abs(total - expected), 3 * decimal.Decimal(2) ** -496)


unittest.main()
