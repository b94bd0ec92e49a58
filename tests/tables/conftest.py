import shutil
import subprocess

import pytest
from support import unavailable


@pytest.fixture(scope="session")
def convert(tmp_path_factory):
    """Save files in another format with LibreOffice."""
    if not (office := shutil.which("soffice")):
        unavailable("LibreOffice is not installed")
    profile = f"-env:UserInstallation={tmp_path_factory.mktemp('profile').as_uri()}"

    def convert(kind, *paths):
        folder = tmp_path_factory.mktemp("converted")
        command = [office, profile, "--headless", "--convert-to", kind, "--outdir", folder]
        subprocess.run([*command, *paths], check=True, capture_output=True, timeout=300)
        return [folder / f"{path.stem}.{kind.partition(':')[0]}" for path in paths]

    return convert
