"""Where the modules of pickled learners have gone."""

MOVED = {"skordinal.active._learner": "skordinal._released._learner"}
