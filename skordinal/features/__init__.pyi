from ._featuriser import Featuriser as Featuriser
from ._fitting import text_columns as text_columns
from ._frames import as_frame as as_frame
from ._kinds import KINDS as KINDS
from ._unread import warnings_once as warnings_once
from ._words import hashed_words as hashed_words
