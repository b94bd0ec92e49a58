"""How loops are compiled: by numba, at their first call, and kept on disk where possible.

The first call waits for every line of a loop, and again for each kind of argument. So a loop holds
only what NumPy cannot do as fast. Where it can, it is handed its arrays, and does without ``min``
and ``max``, each of which numba would compile as a function of its own.

numba compiles a loop again when its own file changes. After editing a step that another file
calls, delete the ``__pycache__`` folders.
"""

import gc
from collections.abc import Callable
from functools import cache, partial
from typing import Any

#: Each of these is called when a loop starts to compile. Loading one from disk calls none.
compile_watchers: list[Callable[[], None]] = []


def compiled_with(*liberties: str, allocates: bool = False) -> Any:
    """A decorator for a loop that may take these of LLVM's fast-math liberties, and no others.

    Only a loop that ``allocates`` may make or return arrays. The others count no references to
    them, and compile a tenth sooner.
    """
    return partial(_compile, nogil=True, no_cfunc_wrapper=True, **_options(liberties, allocates))


def step_with(*liberties: str, allocates: bool = False, inline: bool = False) -> Any:
    """The same for a function that only loops call, which compiles sooner. Python runs it as is."""
    return partial(_register, forceinline=inline, **_options(liberties, allocates))


def _options(liberties: tuple[str, ...], allocates: bool) -> dict[str, Any]:
    # NumPy's error model drops the test for zero before each division, which stops vectorising.
    return {"error_model": "numpy", "fastmath": set(liberties) or False, "_nrt": allocates}


def _compile(function: Callable[..., Any], **options: Any) -> Any:
    import numba  # which takes half a second, so only a module with loops does it

    _listen()
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No folder can be written, so each process compiles for itself.
        return numba.njit(**options)(function)


def _register(function: Callable[..., Any], **options: Any) -> Any:
    from numba.extending import register_jitable

    return register_jitable(**options)(function)


@cache
def _listen() -> None:
    from numba.core import event

    class Listener(event.Listener):
        """Tells the watchers, and rests the garbage collector, which would add a fifth to the wait.

        numba compiles under a lock, so no two threads are here at once.
        """

        resting_for = None

        def on_start(self, started: Any) -> None:
            loop = started.data["dispatcher"]
            if str(loop.py_func.__module__).startswith("skordinal."):
                for watcher in compile_watchers:
                    watcher()
                if gc.isenabled():
                    self.resting_for = loop
                    gc.disable()

        def on_end(self, ended: Any) -> None:
            if ended.data["dispatcher"] is self.resting_for:
                self.resting_for = None
                gc.enable()

    event.register("numba:compile", Listener())


compiled, step = compiled_with(), step_with()
#: Fused multiply-add only: reordering sums would undo the rounding trick of our exponentials.
compiled_fused, fused_step = compiled_with("contract"), step_with("contract", inline=True)
#: Sums may be reordered, so that they vectorise. The order is fixed at compile time. A step keeps
#: its own liberties, so such a loop may call the exponentials.
compiled_sums = compiled_with("contract", "reassoc", "nsz")
