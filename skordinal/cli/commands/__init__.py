"""One module per subcommand, with ``add_arguments(parser)`` and ``run(arguments)``.

The module's docstring is its help line. Heavy imports go inside ``run``, to keep ``--help`` quick.
"""
