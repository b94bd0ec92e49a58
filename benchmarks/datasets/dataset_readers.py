"""What liac-arff and rdata do alone, beside the loaders that prepare their input."""

import argparse
import signal
import tempfile
import time
import warnings
from pathlib import Path

import arff
import rdata

from skordinal.datasets import fetch_multilabel, read_arff

HEADER = "@relation 'r -C 1'\n@attribute y {0,1}\n@attribute x numeric\n@attribute c {a,b}\n@data\n"
PLAIN = HEADER + "1,2.5,b\n"
SPELLINGS = {
    "Plain": PLAIN,
    "Tabs in the header": PLAIN.replace("@attribute ", "@attribute\t"),
    "Tabs between values": HEADER + "1\t2.5\tb\n",
    "A comment after a row": HEADER + "1,2.5,b % note\n",
    "No space before a list": PLAIN.replace(" {", "{"),
    "A range after a type": PLAIN.replace("numeric", "real [0, 9]"),
    "A fraction declared integer": PLAIN.replace("numeric", "integer"),
    "An escaped full stop": PLAIN.replace("b}", r"'b\.'}").replace("b\n", "'b\\.'\n"),
    "A date attribute": PLAIN.replace("{a,b}", "date yyyy").replace("b\n", "2024\n"),
}


def gives_the_number(read):
    try:
        return "read" if read() == 2.5 else "misread"
    except (arff.ArffException, ValueError):
        return "refused"


def give_up(*_):
    raise TimeoutError


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rda", type=Path, help="corel16k001.rda")
    parser.add_argument("--patience", type=float, default=30, help="CPU seconds for rdata alone")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    print("| ARFF file | liac-arff alone | read_arff |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.arff")
        for name, text in SPELLINGS.items():
            path.write_text(text)
            alone = gives_the_number(lambda: arff.loads(path.read_text())["data"][0][1])
            print(f"| {name} | {alone} | {gives_the_number(lambda: read_arff(path).data[0, 0])} |")

    start = time.process_time()
    fetch_multilabel("Corel16k001")
    print(f"\nCorel16k001: {time.process_time() - start:.1f} s", flush=True)
    signal.signal(signal.SIGPROF, give_up)
    signal.setitimer(signal.ITIMER_PROF, arguments.patience)
    start = time.process_time()
    try:
        rdata.read_rda(arguments.rda)
        print(f"rdata alone: {time.process_time() - start:.1f} s")
    except TimeoutError:
        print(f"rdata alone: stopped after {arguments.patience:.0f} s")


if __name__ == "__main__":
    main()
