"""People's tables: reading them as typed, turning them into features, and writing them safely."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
