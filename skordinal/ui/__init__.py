"""Show a job: in a terminal, a browser, a notebook or a report."""

import lazy_loader

__getattr__, __dir__, _ = lazy_loader.attach_stub(__name__, __file__)
__all__ = ["answer_by_hand", "serve", "status_text", "write_report"]
