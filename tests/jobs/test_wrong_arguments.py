import pandas as pd
import pytest

from skordinal import Job


def test_a_missing_turn_and_a_list_of_kinds_are_named(tmp_path):
    table = pd.DataFrame({"size": range(9)})
    with Job.create(table, tmp_path / "job.db", order=["low", "high"]) as job:
        with pytest.raises(TypeError, match="None means no item is left"):
            job.answer(None, "low")
        with pytest.raises(ValueError, match="`kinds=` must be a dictionary"):
            job.configure(kinds=["size"])
