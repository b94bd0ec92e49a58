from ._arff import is_arff as is_arff
from ._arff import read_arff as read_arff
from ._multilabel import fetch_multilabel as fetch_multilabel
from ._multilabel import list_multilabel as list_multilabel
from ._ordinal import fetch_ordinal as fetch_ordinal
from ._ordinal import list_ordinal as list_ordinal
from ._ordinal import load_balance_scale as load_balance_scale
from ._ordinal import load_diabetes_grades as load_diabetes_grades
