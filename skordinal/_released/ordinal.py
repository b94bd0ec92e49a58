"""Where the modules of pickled classifiers have gone."""

_GPOR = "chain fit hyperprior inference intervals layout posterior prior scaler"
_NEW = {f"_gp.{name}": f"gpor.{name}" for name in _GPOR.split()} | {
    "_gpor": "gpor.classifier",
    "_kelmor": "kelmor.classifier",
    "_kelmor_model": "kelmor.model",
    "_kernels": "kernels.kernel",
    "_low_rank": "kelmor.low_rank",
    "_redsvm": "redsvm.classifier",
    "_redsvm_model": "redsvm.model",
    "_ridge": "kelmor.ridge",
    "_smo": "redsvm.smo",
    "_whitened_pool": "kelmor.whitened_pool",
}
MOVED = {f"skordinal.ordinal.{old}": f"skordinal.ordinal.{new}" for old, new in _NEW.items()} | {
    "skordinal.ordinal._answers": "skordinal._core._answers",
    "skordinal.ordinal._gp.model": "skordinal._released._gpor",
    "skordinal.ordinal._scale": "skordinal._core._scale",
}
