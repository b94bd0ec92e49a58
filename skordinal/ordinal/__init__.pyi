from ._kelmor import KELMORClassifier as KELMORClassifier
from ._redsvm import REDSVMClassifier as REDSVMClassifier
