"""Damage small files at random, and check that each is read or refused in its own name.

A failure is any other exception, a crash, a read of over 10 CPU seconds or over 2 GB of memory.
Each file that fails is kept in --keep. Needs a POSIX system, and LibreOffice for .ods and .xls.
"""

import argparse
import datetime
import io
import multiprocessing
import random
import resource
import shutil
import signal
import subprocess
import tempfile
import time
import traceback
import warnings
import zipfile
from collections import Counter
from pathlib import Path

import openpyxl
import pandas as pd

from skordinal.datasets import read_arff
from skordinal.tables import read_table, with_results, write_table

SCRAPS = [
    *(bytes([sign]) for sign in b"\"',;\t|\n\r\0\xff\xe9 {}[]<>/\\%#0-=_*.?"),
    *(b"", b"\n\n", b"```\n", b"sep=;\n", b"Total", b"Response", b"kg", b"1e999", b"9" * 12),
    *(b"\xef\xbb\xbf", b"\\ud83d", b"_xD83D_", b"XFD", b"1048576", b"@data", b"null"),
]
TEXTS = {
    "a.csv": 'Stock\n\nid,n,note,grade\n,kg,,\n1,2.5,"a, ""b""\nc",low\n2,3,d,\n3,4,e,high\n'
    "4,5,f,low\nTotal,14.5,,\n",
    "a.tsv": "id\tQ\t\tgrade\n\tA\tB\tResponse\n1\tx\ty\tlow\n2\tx\t\thigh\n",
    "a.jsonl": '{"id": 1, "tags": ["a", 2], "grade": "low"}\n{"id": 2.5, "x": {"y": null}}\n',
    "a.arff": "@relation 'r -C 1'\n@attribute y {0,1}\n@attribute 'a\\'b' real\n"
    "@attribute c {x,'y z'}\n@data\n1,2.5,x % note\n{1 3,2 'y z'}\n",
}


def samples(folder):
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    book = openpyxl.Workbook()
    book.active.append(["id", "share", "when", "twice", "grade"])
    for line in range(2, 6):
        book.active.append([f"a{line}", line / 7, datetime.date(2024, 1, line), f"=B{line}", "low"])
        book.active[f"B{line}"].number_format = '#,##0.0%;[Red]("$"0.0)'
    book.active.merge_cells("E2:E3")
    book.save(folder / "a.xlsx")
    grade = pd.Categorical(["low", None], ["low", "high"], ordered=True)
    frame = pd.DataFrame({"n": [1.5, 2], "tags": [["a"], []], "grade": grade}, index=[3, 1])
    frame.to_parquet(folder / "a.parquet", compression=None)
    for suffix in ("ods", "xls") if shutil.which("soffice") else ():
        profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", suffix, "a.xlsx"]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return {path.name: path.read_bytes() for path in sorted(folder.glob("a.*"))}


def damaged(content, rng):
    if content.startswith(b"PK") and rng.random() < 0.9:
        old, result = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
        read = [
            n for n in old.namelist() if any(s in n for s in ("sheet", "style", "book", "content"))
        ]
        part = rng.choice(read)
        with zipfile.ZipFile(result, "w") as new:
            for name in old.namelist():
                new.writestr(name, damaged(old.read(name), rng) if name == part else old.read(name))
        return result.getvalue()
    keeps_length = b"\0" in content
    for _ in range(rng.randint(1, 3)):
        at, scrap = rng.randrange(len(content) + 1), rng.choice(SCRAPS)
        if content.startswith(b"<"):  # Most damage to XML ends at the parser, so aim at values.
            at = max(content.find(rng.choice([b'="', b"v>"]), at) + 2, 0)
        end = at + (len(scrap) if keeps_length else rng.choice([0, 1, 1, 3, 20]))
        content = content[:at] + scrap + content[end:]
    return content


def use(path):
    """Read a file, show it and write it back. Return whether it was read."""
    try:
        if path.suffix == ".arff":
            read_arff(path)
        else:
            table = read_table(path, has_column="grade")
            table.shown(0)
            frame = with_results(table, {"predicted_grade": ["low"] * len(table)})
            write_table(path.with_name(f"out{table.suffix}"), frame, like=table)
    except ValueError as error:
        if path.name not in str(error):
            raise
        return False
    return True


def work(path, content, end, counts):
    """Go on until ``end`` or a failure, which ends the process and leaves the file at ``path``."""
    warnings.simplefilter("ignore")
    while time.time() < end:
        counts[0] += 1
        path.write_bytes(damaged(content, random.Random(counts[0])))
        signal.setitimer(signal.ITIMER_PROF, 10)
        try:
            counts[1] += use(path)
            if resource.getrusage(resource.RUSAGE_SELF).ru_maxrss > 2_000_000:
                raise MemoryError
        except BaseException:
            print("".join(traceback.format_exc().splitlines(True)[-5:]), flush=True)
            raise SystemExit(1) from None


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suffixes", nargs="*", help="such as csv xlsx (default: all)")
    parser.add_argument("--seconds", type=float, default=120, help="for each kind of file")
    parser.add_argument("--keep", type=Path, default=Path("fuzz-failures"))
    arguments, context, failures = (
        parser.parse_args(),
        multiprocessing.get_context("fork"),
        Counter(),
    )
    print("| File | Tried | Read | Failures |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name, content in samples(Path(folder)).items():
            if arguments.suffixes and name[2:] not in arguments.suffixes:
                continue
            path, counts = Path(folder, name), context.Array("q", 2, lock=False)
            use(path)
            end = time.time() + arguments.seconds
            while time.time() < end:
                worker = context.Process(target=work, args=(path, content, end, counts))
                worker.start()
                worker.join()
                if worker.exitcode:
                    failures[name] += 1
                    arguments.keep.mkdir(exist_ok=True)
                    shutil.copy(path, arguments.keep / f"{counts[0]}{path.suffix}")
            print(
                f"| {path.suffix} | {counts[0]:,} | {counts[1]:,} | {failures[name]} |", flush=True
            )
    raise SystemExit(bool(failures))


if __name__ == "__main__":
    main()
