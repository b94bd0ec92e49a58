"""The link that lets a person in."""

from urllib.parse import urlsplit


def invitation_link(address: str, secret: str) -> str:
    """The secret is in the fragment, which browsers do not send and so no server can log.

    >>> invitation_link("https://grading.example/", "abc")
    'https://grading.example/join#abc'
    """
    return f"{address.rstrip('/')}/join#{secret}"


def checked_url(text: str, parameter: str) -> str:
    url = urlsplit(text)
    if url.scheme not in ("http", "https") or not url.hostname or set("?#@ ") & set(text):
        raise ValueError(
            f"`{parameter}=` is the address that people open, such as "
            f"https://grading.example.org; got {text!r}."
        )
    host = url.netloc.lower().removesuffix({"http": ":80", "https": ":443"}[url.scheme])
    return f"{url.scheme}://{host}{url.path.rstrip('/')}/"


def is_local(address: str) -> bool:
    """Whether only this machine can reach the address."""
    return urlsplit(address).hostname in ("127.0.0.1", "::1", "localhost")
