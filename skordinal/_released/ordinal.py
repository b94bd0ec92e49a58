"""Where the modules of pickled classifiers have gone."""

MOVED = {
    "skordinal.ordinal._answers": "skordinal._core._answers",
    "skordinal.ordinal._scale": "skordinal._core._scale",
}
