"""What programs can be written against: names, their arguments, flags and routes.

Run as a script, this prints the ``surface.json`` of a new release.
"""

import argparse
import importlib
import inspect
import json
import pkgutil
import re

DOORS = [
    "skordinal",
    *(
        f"skordinal.{name}"
        for name in [
            "active",
            "adapters.modal",
            "adapters.skactiveml",
            "datasets",
            "experiments",
            "features",
            "jobs",
            "metrics",
            "multilabel",
            "ordinal",
            "tables",
        ]
    ),
]


def arguments(function):
    """Each parameter's name, kind and default. None for what cannot be called."""
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return None
    return [[p.name, p.kind.name, _default(p)] for p in parameters]


def _default(parameter):
    return None if parameter.default is parameter.empty else repr(parameter.default)


def names():
    """Every public name, and every public member that one of our classes defines."""
    found = {}
    for door in map(importlib.import_module, DOORS):
        for name in door.__all__:
            value = getattr(door, name)
            found[f"{door.__name__}:{name}"] = arguments(value)
            for base in value.__mro__ if inspect.isclass(value) else ():
                for member in vars(base) if base.__module__.startswith("skordinal") else ():
                    if not member.startswith(("_", "set_")) or member == "set_state":
                        found[f"{door.__name__}:{name}.{member}"] = arguments(
                            inspect.getattr_static(value, member)
                        )
    return found


def flags(command):
    """For each flag and positional argument: whether it takes a value, is needed, its choices."""
    parser = argparse.ArgumentParser()
    importlib.import_module(f"skordinal.cli.commands.{command}").add_arguments(parser)
    positionals = [action for action in parser._actions if not action.option_strings]
    return {
        name: {
            "takes_value": action.nargs != 0,
            "required": action.required,
            "choices": list(action.choices or ()),
        }
        for action in parser._actions
        for name in action.option_strings or [f"#{positionals.index(action)}"]
    }


if __name__ == "__main__":
    from skordinal.cli import commands

    every = {found.name: flags(found.name) for found in pkgutil.iter_modules(commands.__path__)}
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(own)}" for name, own in names().items())
    lines = re.sub(r" at 0x[0-9a-f]+", " at 0x0", lines)
    print(f'{{"names": {{\n{lines}}},\n"flags": {json.dumps(every)}}}')
