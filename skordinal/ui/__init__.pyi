from ._by_hand import answer_by_hand as answer_by_hand
from ._report import write_report as write_report
from ._text import status_text as status_text
from ._unsaved import NotSaved as NotSaved
from .web._links import checked_url as checked_url
from .web._links import invitation_link as invitation_link
from .web._server import serve as serve
