"""A command in a process of its own, with an empty cache of compiled loops."""

import os
import subprocess
import sys


def test_a_command_says_once_that_it_compiles_and_not_again(tmp_path):
    rows = [f"{at % 7}.5,{at % 3 if at < 20 else ''}" for at in range(40)]
    (tmp_path / "plain.csv").write_text("\n".join(["size,grade", *rows]))
    command = [sys.executable, "-m", "skordinal", "grade", "plain.csv", "--target", "grade"]
    variables = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "loops"), "NUMBA_DISABLE_JIT": "0"}
    options = {"cwd": tmp_path, "env": variables, "capture_output": True, "text": True}

    first = subprocess.run([*command, "--out", "first.csv"], check=True, **options)
    assert len(list((tmp_path / "loops").rglob("*.nbi"))) > 1
    assert first.stderr.count("skordinal: compiling") == 1
    assert "compiling" not in first.stdout

    later = subprocess.run([*command, "--out", "later.csv"], check=True, **options)
    assert "compiling" not in later.stderr
