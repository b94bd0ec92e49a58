"""The library's messages name parameters. On the command line they name flags."""

import argparse
import re
from collections.abc import Mapping

#: As in `encoding=` or `encoding=cp1250`.
_PARAMETER = re.compile(r"`([a-z_]+)=([^`]*)`")
#: The parameters whose flags have other names, in every command that has those flags.
_FLAGS = {
    "order": "--grades",
    "random_state": "--seed",
    "embeddings": "--features",
    "picture_column": "--image-column",
}
#: The functions and methods that commands call.
_COMMANDS = {
    "compare": "compare",
    "Job.create": "label",
    "Job.update": "update",
    "Job.salvage": "salvage",
}


def with_flags(message: str, parser: argparse.ArgumentParser, own: Mapping[str, str]) -> str:
    """``message`` for the user of a command, whose ``own`` parameters have unusual flags."""
    known = set(re.findall(r"--[a-z-]+", parser.format_help()))

    def flag(match: re.Match[str]) -> str:
        name, value = match[1], match[2].strip("'\"")
        usual = (_FLAGS.get(name), "--" + name.replace("_", "-"))
        found = own.get(name) or next((flag for flag in usual if flag in known), None)
        if found is None:
            return match[0]
        return found if value in ("", "True") else f"{found} {value}"

    for method, command in _COMMANDS.items():
        message = message.replace(f"`{method}`", f"`skordinal {command}`")
    return _PARAMETER.sub(flag, message)
