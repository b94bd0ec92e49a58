from ._notebook import answer_by_hand as answer_by_hand
from ._report import write_report as write_report
from .terminal._input import typed as typed
from .terminal._terminal import Terminal as Terminal
from .web._app import create_app as create_app
from .web._links import checked_url as checked_url
from .web._links import invitation_link as invitation_link
from .web._server import serve as serve
