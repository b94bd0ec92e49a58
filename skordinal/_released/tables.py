"""Where the modules of 0.1.0's pickled featurisers have gone."""

MOVED = {
    f"skordinal.tables.{name}": "skordinal._released._pickled_featuriser"
    for name in ("_category_scores", "_encoders", "_featuriser", "_gaps")
}
MOVED["skordinal.tables._numbers"] = "skordinal.features.columns._numbers"
