from .active import OrdinalLearner as OrdinalLearner
from .jobs import Job as Job
from .models import TableGrader as TableGrader
from .models import TableTagger as TableTagger
from .multilabel import MLRPAClassifier as MLRPAClassifier
from .ordinal import BlendedClassifier as BlendedClassifier
from .ordinal import GPORClassifier as GPORClassifier
from .ordinal import KELMORClassifier as KELMORClassifier
from .ordinal import REDSVMClassifier as REDSVMClassifier
from .ordinal import ThresholdClassifier as ThresholdClassifier
from .ui import answer_by_hand as answer_by_hand
from .ui import write_report as write_report

__version__: str
