from contextlib import ExitStack, closing

import pytest
from labelling_support import GRADES, write_items

from skordinal.jobs import Job, Session, Settings
from skordinal.tables import read_table


@pytest.fixture
def items(tmp_path):
    """A small table on disk."""
    return write_items(tmp_path / "items.csv")


@pytest.fixture
def job_path(tmp_path):
    return tmp_path / "items.db"


@pytest.fixture
def open_session(items, job_path):
    """Start the job with the given settings or, once it exists, open it again."""
    with ExitStack() as stack:

        def opened(path=job_path, **settings):
            if Job.exists(path):
                job = Job(path)
                job.adjust(settings)
            else:
                chosen = Settings(**{"grades": GRADES, "ignore": ["known"], **settings})
                job = Job.start(path, read_table(items), chosen, folder=items.parent)
            return Session(stack.enter_context(closing(job)))

        yield opened
