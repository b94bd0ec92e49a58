"""Where the modules of 0.2.0's pickled featurisers, embedders and judges have gone."""

_COLUMNS = ("_category_scores", "_encoders", "_fields", "_gaps", "_habits")
MOVED = {
    f"skordinal.features.{old}": f"skordinal.features.{new}"
    for old, new in {
        **{name: f"columns.{name}" for name in _COLUMNS},
        "_text": "text._column",
        "_vectors": "_embeddings",
        "_words": "text._words",
        "judge._column": "judges._column",
        "judge._judge": "judges._judge",
        "pretrained._pictures": "pictures._embedder",
        "pretrained._texts": "text._embedder",
    }.items()
}
