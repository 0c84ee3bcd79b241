from math import isnan, nan

import numpy as np
import pytest

from analogizer.table import Coded


@pytest.mark.parametrize(
    "numbers",
    [[2, 0, nan, 1], [2, 1, nan], [0, 2], [-1, 0, 1], [0.5, 1.5], [nan], [2**53 + 2, 2**53 + 4]],
)
def test_numbers_are_coded_in_ascending_order_whether_or_not_they_are_a_run(numbers):
    coded = Coded.of_numbers(np.array(numbers, float), float)
    assert coded.levels == sorted({number for number in numbers if not isnan(number)})
    assert coded.codes.tolist() == [-1 if isnan(n) else coded.levels.index(n) for n in numbers]
