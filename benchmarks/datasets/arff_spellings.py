"""What liac-arff reads alone, beside the loader that prepares its input."""

import tempfile
import warnings
from pathlib import Path

import arff

from skordinal.datasets import read_arff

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


def main():
    warnings.simplefilter("ignore")
    print("| ARFF file | liac-arff alone | read_arff |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "a.arff")
        for name, text in SPELLINGS.items():
            path.write_text(text)
            alone = gives_the_number(lambda: arff.loads(path.read_text())["data"][0][1])
            print(f"| {name} | {alone} | {gives_the_number(lambda: read_arff(path).data[0, 0])} |")


if __name__ == "__main__":
    main()
