from ._featuriser import Featuriser as Featuriser
