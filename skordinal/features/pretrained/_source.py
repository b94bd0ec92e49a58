"""Find a pretrained model in a folder or on the model hub, and load exactly that revision."""

import hashlib
import importlib.util
import os
import re
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from ..._core import require, require_memory

_DTYPES = {"float32": 4, "bfloat16": 2, "float16": 2}
_MODEL_FILES = {".safetensors", ".bin", ".json", ".model", ".txt", ".jinja"}
#: A model has one of these files. A static model of sentence-transformers may have only the second.
_MARKERS = ("config.json", "modules.json")
#: Weights that no embedding depends on.
_UNUSED = re.compile(r"pooler\.|mask_token|num_batches_tracked")
_OF_FILES = "sha256:"
_NO_MEMORY = re.compile("out of memory|allocate|enough memory|bad_alloc|map segment", re.IGNORECASE)
_EXACT = re.compile(rf"[0-9a-f]{{40}}|{_OF_FILES}[0-9a-f]{{64}}")


@dataclass(frozen=True)
class Source:
    """One revision of a model: a commit on the hub, or a digest of a folder's files."""

    name: str
    revision: str
    parameter: str  #: that named the model, for messages

    @classmethod
    def find(
        cls, model: str | os.PathLike[str], parameter: str, revision: str | None = None
    ) -> Self:
        """Look at a folder, then at what has been downloaded, and only then at the hub.

        An exact ``revision`` is not looked for until it is loaded: a cache may make that needless.
        """
        name = os.fspath(model)
        if revision is not None and _EXACT.fullmatch(revision):
            return cls(name, revision, parameter).at(None)
        if name and (folder := Path(name).expanduser()).is_dir():
            if not any((folder / marker).is_file() for marker in _MARKERS):
                raise ValueError(
                    f"The folder {name} holds no model: it has no config.json. Give "
                    f"`{parameter}=` a folder written by save_pretrained, or a name on the hub."
                )
            return cls(str(folder.resolve()), _digest(folder), parameter)
        hub = require("huggingface_hub", "models")
        with _explained(name, parameter):
            if not (commit := _downloaded(name, revision)):
                if not _is_hub_there(name):
                    raise hub.errors.LocalEntryNotFoundError(name)
                commit = _download(name, revision=revision)
        return cls(name, commit, parameter)

    def at(self, model: str | os.PathLike[str] | None) -> Self:
        """This revision in another place, as when a folder has moved; None is the same place."""
        if model is not None and os.fspath(model) != self.name:
            return self._found_at(model)
        # Nothing is downloaded or refused yet, since a cache may hold all that is needed.
        found = self.revision
        if self.revision.startswith(_OF_FILES):
            found = _digest(Path(self.name)) if Path(self.name).is_dir() else found
        elif importlib.util.find_spec("huggingface_hub"):
            found = _downloaded(self.name) or found
        if found != self.revision:
            warnings.warn(
                f"{self.name} is now at revision {found[:19]}. This was learnt with revision "
                f"{self.revision[:19]}, and will use no other.",
                stacklevel=2,
            )
        return self

    def load(self, loader: Callable[..., Any], dtype: str) -> Any:
        """Return ``loader(name, **options)``, with options that allow no remote code."""
        if dtype not in _DTYPES:
            raise ValueError(f"dtype must be one of {', '.join(_DTYPES)}; got {dtype!r}.")
        with enough_memory(self):
            torch, transformers = require("torch", "models"), require("transformers", "models")
        options: dict[str, Any] = {}
        if not self.revision.startswith(_OF_FILES):
            options = {"revision": self.revision, "local_files_only": not _is_hub_there(self.name)}
            try:
                _download(self.name, **options)
            except OSError:
                self._found_at(self.name)
        elif Path(self.name).is_dir():
            self._found_at(self.name)
        else:
            raise FileNotFoundError(
                f"The model's folder {self.name} is gone. Put it back, or name its new place "
                f"with `{self.parameter}=`."
            )
        options["trust_remote_code"] = False
        with _quiet("transformers"), _explained(self.name, self.parameter), enough_memory(self):
            # The models' code loads here, since older torch cannot be imported on the meta device.
            require("transformers.modeling_utils", "models")
            # This weighs a model before it is downloaded. A static one is unknown to transformers.
            with suppress(ValueError, OSError), torch.device("meta"):
                config = transformers.AutoConfig.from_pretrained(self.name, **options)
                outline = transformers.AutoModel.from_config(config, trust_remote_code=False)
                size = outline.num_parameters() * _DTYPES[dtype]
                require_memory(size, f"The model {self.name}", _smaller(self))
            return loader(self.name, **options)

    def _found_at(self, model: str | os.PathLike[str]) -> Self:
        found = self.find(model, self.parameter)
        if found.revision != self.revision:
            raise ValueError(
                f"This was learnt with revision {self.revision[:19]} of {self.name}, but "
                f"{found.name} is at revision {found.revision[:19]}, whose numbers would mean "
                "something else. Bring back the first, or learn again from the grades."
            )
        return found


@contextmanager
def enough_memory(source: Source) -> Iterator[None]:
    """Turn PyTorch's failures to allocate into a MemoryError of one line."""
    try:
        yield
    except Exception as error:
        is_bare = isinstance(error, MemoryError) and not str(error)
        if not is_bare and not _NO_MEMORY.search(f"{error} {error.__cause__}"):
            raise
        raise MemoryError(
            f"There is too little memory to run {source.name}. {_smaller(source)}"
        ) from None


def load_whole(kind: Any, name: str, **options: Any) -> Any:
    """Load a network of transformers, which by itself would make up the weights that it lacks."""
    network, report = kind.from_pretrained(name, output_loading_info=True, **options)
    if missing := sorted(key for key in report["missing_keys"] if not _UNUSED.search(key)):
        raise ValueError(f"its files lack {len(missing)} of its weights, such as {missing[0]}")
    return network


def on_best_device(network: Any) -> Any:
    """The network, on a graphics card if there is one."""
    accelerator = require("torch", "models").accelerator.current_accelerator(check_available=True)
    return network.to(accelerator or "cpu")


def _smaller(source: Source) -> str:
    return f"Close other programs, or choose a smaller model with `{source.parameter}=`."


def _downloaded(name: str, revision: str | None = None) -> str | None:
    """The commit of this model that is on this machine."""
    hub = require("huggingface_hub", "models")
    paths = (hub.try_to_load_from_cache(name, file, revision=revision) for file in _MARKERS)
    return next((Path(path).parent.name for path in paths if isinstance(path, str)), None)


def _download(name: str, **options: Any) -> str:
    """Fetch the file that marks a model, and return its commit."""
    hub = require("huggingface_hub", "models")
    with _quiet("huggingface_hub"):
        with suppress(hub.errors.EntryNotFoundError):
            return Path(hub.hf_hub_download(name, _MARKERS[0], **options)).parent.name
        return Path(hub.hf_hub_download(name, _MARKERS[1], **options)).parent.name


def _is_hub_there(name: str) -> bool:
    """Ask once. With no network, the libraries would try each file for half a minute."""
    hub = require("huggingface_hub", "models")
    try:
        hub.get_hf_file_metadata(hub.hf_hub_url(name, "config.json"), timeout=20)
    except (hub.errors.HfHubHTTPError, hub.errors.HFValidationError):
        return True  # The download will say what is wrong.
    except Exception:  # Those of the hub's HTTP library, which has changed more than once.
        return False
    return True


def _digest(folder: Path) -> str:
    whole = hashlib.sha256()
    for path in sorted([*folder.glob("*"), *folder.glob("[0-9]_*/*")]):
        if path.suffix in _MODEL_FILES and path.is_file():
            with path.open("rb") as file:
                whole.update(hashlib.file_digest(file, "sha256").digest())
    return _OF_FILES + whole.hexdigest()


@contextmanager
def _explained(name: str, parameter: str) -> Iterator[None]:
    """The libraries raise many kinds of error, in paragraphs. Say what happened in one line."""
    try:
        with _quiet("huggingface_hub"):
            yield
    except (MemoryError, ModuleNotFoundError):
        raise
    except Exception as error:
        raise _explanation(error, name, parameter) from error


def _explanation(error: BaseException, name: str, parameter: str) -> Exception:
    from huggingface_hub import errors

    causes = [error]
    while cause := causes[-1].__cause__:
        causes.append(cause)
    statuses = {getattr(getattr(cause, "response", None), "status_code", 0) for cause in causes}
    if "trust_remote_code" in str(error):
        return ValueError(
            f"The model {name} needs code of its own, which is never run. Choose another with "
            f"`{parameter}=`."
        )
    if statuses & {401, 403, 404} or any(isinstance(c, errors.HFValidationError) for c in causes):
        return ValueError(
            f"{name!r} is neither a folder nor a model that the hub offers you. Check "
            f"`{parameter}=`; a private or gated model needs HF_TOKEN in the environment."
        )
    if any(isinstance(cause, errors.LocalEntryNotFoundError) for cause in causes):
        return ConnectionError(
            f"The model {name} has not been downloaded, and the hub cannot be reached. Connect "
            f"and try again, or give `{parameter}=` a folder that holds the model."
        )
    reason = str(error).strip().partition("\n")[0][:200].rstrip(".")
    return ValueError(f"The model {name} cannot be loaded for `{parameter}=`: {reason}.")


@contextmanager
def _quiet(library: str) -> Iterator[None]:
    """Hide a library's reports. The hub's bars for downloads stay."""
    logging = require(library, "models").logging
    with ExitStack() as undo:
        undo.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity_error()
        if library == "transformers":
            hook = logging.set_tqdm_hook(lambda bar, a, kw: bar(*a, **kw | {"disable": True}))
            undo.callback(logging.set_tqdm_hook, hook)
        yield
