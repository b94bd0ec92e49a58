import numpy as np
import pytest

from skordinal._core import check_count


@pytest.mark.parametrize("value", [1, True, 2.0, "2", None])
def test_a_count_is_a_whole_number_from_its_least(value):
    check_count("size", np.int8(2), least=2)
    check_count("size", None, optional=True)
    with pytest.raises(ValueError, match="size must be a whole number, 2 or more"):
        check_count("size", value, least=2)
