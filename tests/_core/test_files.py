import os
import stat

import pytest

from skordinal.tables import atomic_path


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def test_only_a_draft_that_has_rested_for_a_day_is_removed(tmp_path):
    with atomic_path(tmp_path / "a.csv") as draft:
        assert draft.parent == tmp_path  # On Windows, a private folder would lend its permissions.
    (tmp_path / ".skordinal-datasets").mkdir()
    others = [tmp_path / ".skordinal-draft-notes.txt", tmp_path / ".skordinal-datasets"]
    for path in (draft, *others):
        path.touch()
        os.utime(path, (0, 0))
    with atomic_path(tmp_path / "b.csv"), atomic_path(tmp_path / "a.csv"):
        pass
    assert set(tmp_path.iterdir()) == {*others, tmp_path / "a.csv", tmp_path / "b.csv"}


@pytest.mark.parametrize(
    ("source", "earlier", "expected"),
    [
        (0o600, None, 0o600),
        (0o400, None, 0o600),
        (0o640, None, 0o640),
        (0o777, None, 0o644),
        (0o600, 0o644, 0o600),
        (0o644, 0o600, 0o600),
        (0o666, 0o664, 0o664),
    ],
)
def test_a_file_is_never_more_open_than_its_source(tmp_path, source, earlier, expected):
    for name, bits in (("source", source), ("out", earlier)):
        if bits:
            (tmp_path / name).touch()
            (tmp_path / name).chmod(bits)
    with atomic_path(tmp_path / "out", private_as=tmp_path / "source") as draft:
        assert mode(draft) == expected
    assert mode(tmp_path / "out") == expected


def test_what_a_group_may_read_goes_to_no_other_group(tmp_path):
    (tmp_path / "source").touch(0o640)
    groups = {4321} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if not groups:
        pytest.skip("This account has one group")
    os.chown(tmp_path / "source", -1, group := groups.pop())
    with atomic_path(tmp_path / "out", private_as=tmp_path / "source"):
        pass
    assert (tmp_path / "out").stat().st_gid == group
