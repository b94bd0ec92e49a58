from ._featuriser import Featuriser as Featuriser
from ._words import hashed_words as hashed_words
