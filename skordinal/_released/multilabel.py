"""Where the modules of pickled online rankers have gone."""

MOVED = {"skordinal.multilabel._weights": "skordinal._released._ranker_weights"}
