from ._gpor import GPORClassifier as GPORClassifier
from ._kelmor import KELMORClassifier as KELMORClassifier
from ._redsvm import REDSVMClassifier as REDSVMClassifier
