"""One module per subcommand, with ``add_arguments(parser)`` and ``run(arguments)``.

The module's docstring is its help line. A package loads a name when it is first used, so a command
imports packages and not their names, which keeps ``--help`` quick.
"""
