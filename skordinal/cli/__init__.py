"""The ``skordinal`` command. Each module in ``commands`` is one subcommand."""

import argparse
import importlib
import io
import os
import pkgutil
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from typing import Any

from .. import __version__
from .._core import compile_watchers, printable
from . import commands
from ._flags import with_flags

_COMPILING = "skordinal: compiling loops for this machine, which takes a few seconds on first use"


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name that the terminal cannot show is no reason to fail.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments, extra = _parser().parse_known_args(argv)
    if extra:
        cure = " Separate a list with commas, and put a name with spaces in quotes."
        arguments.command_parser.error(
            f"unrecognized arguments: {' '.join(extra)}.{'' if extra[0][:1] == '-' else cure}"
        )

    def complain(kind: str, message: object) -> None:
        text = with_flags(str(message), arguments.command_parser, arguments.parameters)
        print(f"skordinal: {kind}:", "\n".join(map(printable, text.split("\n"))), file=sys.stderr)

    @cache  # so that it is said once
    def explain_pause() -> None:
        print(_COMPILING, file=sys.stderr, flush=True)

    compile_watchers.append(explain_pause)
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: complain("warning", message)
        try:
            status = arguments.run(arguments) or 0
            sys.stdout.flush()
            return status
        except BrokenPipeError:
            # The reader has seen enough. Python flushes once more on exit, and must not complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        except (ValueError, OSError, ModuleNotFoundError, MemoryError) as error:
            complain("error", error)
            return 2
        except KeyboardInterrupt:
            print("\nskordinal: interrupted", file=sys.stderr)
            return 130
        finally:
            compile_watchers.remove(explain_pause)


class _Once(argparse.Action):
    """Stores a value. A second column may not replace the first without a word."""

    def __call__(self, parser: Any, namespace: Any, value: Any, flag: str | None = None) -> None:
        first = vars(namespace).setdefault("_given", {}).setdefault(self.dest, value)
        if first != value and str(self.metavar).startswith("COLUMN"):
            raise argparse.ArgumentError(
                self, f"is given twice: {first} and {value}. Give it once."
            )
        setattr(namespace, self.dest, value)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="skordinal", description="Learn ordered grades and ranked tags from few labels."
    )
    parser.add_argument("--version", action="version", version=f"skordinal {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{found.name}")
        subparser = subparsers.add_parser(
            found.name, help=command.__doc__, description=command.__doc__
        )
        subparser.register("action", None, _Once)
        command.add_arguments(subparser)
        subparser.set_defaults(
            run=command.run, command_parser=subparser, parameters=getattr(command, "PARAMETERS", {})
        )
    return parser
