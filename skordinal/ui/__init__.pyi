from .terminal._input import typed as typed
from .terminal._terminal import Terminal as Terminal
from .web._server import serve as serve
