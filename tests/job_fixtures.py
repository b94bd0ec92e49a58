import io
from contextlib import ExitStack

import pytest
from labelling_support import GRADES, write_items

from skordinal.cli import main
from skordinal.jobs import Job


@pytest.fixture
def items(tmp_path):
    """A small table on disk."""
    return write_items(tmp_path / "items.csv")


@pytest.fixture
def job_path(tmp_path):
    return tmp_path / "items.db"


@pytest.fixture
def open_job(items, job_path):
    """Start the job with the given settings or, once it exists, open it again."""
    with ExitStack() as stack:

        def opened(path=job_path, **settings):
            if not Job.exists(path):
                settings = {"order": GRADES, "ignore": ["known"], **settings}
                return stack.enter_context(Job.create(items, path, **settings))
            job = stack.enter_context(Job.open(path))
            job.configure(**settings)
            return job

        yield opened


@pytest.fixture
def run_command(tmp_path, items, monkeypatch, capsys):
    """Run a command beside the table; return its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def ran(command, typed=""):
        monkeypatch.setattr("sys.stdin", io.StringIO(typed))
        status = main(command.split())
        return status, "".join(capsys.readouterr())

    return ran
