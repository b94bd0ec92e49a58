from .active import OrdinalLearner as OrdinalLearner
from .jobs import Job as Job
from .models import TableGrader as TableGrader
from .multilabel import MLRPAClassifier as MLRPAClassifier
from .ordinal import GPORClassifier as GPORClassifier
from .ordinal import KELMORClassifier as KELMORClassifier
from .ordinal import REDSVMClassifier as REDSVMClassifier

__version__: str
