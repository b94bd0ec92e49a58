"""Query strategies. Their public names are in ``skordinal.active``."""
