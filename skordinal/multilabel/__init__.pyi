from ._baselines import BRLogisticClassifier as BRLogisticClassifier
from ._baselines import BRPAClassifier as BRPAClassifier
from ._baselines import BRPerceptronClassifier as BRPerceptronClassifier
from ._baselines import MMPClassifier as MMPClassifier
from ._mlknn import MLkNNClassifier as MLkNNClassifier
from ._mlrpa import MLRPAClassifier as MLRPAClassifier
