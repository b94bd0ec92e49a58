"""The library's messages name parameters. On the command line they name flags."""

import argparse
from collections.abc import Mapping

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
    words = (word.strip("[](),") for word in parser.format_usage().split())
    flags = {word[2:].replace("-", "_"): word for word in words if word.startswith("--")}
    flags |= {name: flag for name, flag in _FLAGS.items() if flag in flags.values()} | dict(own)

    def spelt(code: str) -> str:
        name, equals, value = code.partition("=")
        if equals and name in flags:
            return flags[name] if value in ("", "True") else flags[name] + " " + value.strip("'\"")
        return f"`skordinal {_COMMANDS[code]}`" if code in _COMMANDS else f"`{code}`"

    parts = message.split("`")
    if len(parts) % 2 == 0:  # A user's text holds a backtick, so the pairs cannot be told.
        return message
    return "".join(spelt(part) if place % 2 else part for place, part in enumerate(parts))
