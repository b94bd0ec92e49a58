import threading

from threadpoolctl import threadpool_limits

from skordinal._core import map_blocks


def test_blocks_cover_the_rows_in_order():
    blocks = map_blocks(lambda block: list(range(10)[block]), 10, 4)
    assert blocks == [[0, 1, 2, 3], [4, 5, 6, 7], [8, 9]]


def test_a_limit_of_one_thread_is_respected():
    import numpy  # noqa: F401  (the limit is read from the libraries that are loaded)

    with threadpool_limits(1):
        assert set(map_blocks(lambda _: threading.get_ident(), 8, 1)) == {threading.get_ident()}
