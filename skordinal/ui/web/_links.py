"""The link that lets a person in."""


def invitation_link(address: str, secret: str) -> str:
    """The secret is in the fragment, which browsers do not send and so no server can log.

    >>> invitation_link("https://grading.example/", "abc")
    'https://grading.example/join#abc'
    """
    return f"{address.rstrip('/')}/join#{secret}"
