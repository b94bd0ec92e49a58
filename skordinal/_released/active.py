"""Where the modules of pickled learners have gone."""

_LEARNER = "_learner _ledger learner._learner estimates.evidence estimates.result"
MOVED = {f"skordinal.active.{old}": "skordinal._released._learner" for old in _LEARNER.split()}
MOVED["skordinal.active._foreign"] = "skordinal.ordinal._refitted"
