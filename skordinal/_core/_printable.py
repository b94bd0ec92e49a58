"""Users' text on a terminal."""


def printable(text: str) -> str:
    """Spell out control characters, so that a cell cannot move the cursor or restyle the screen."""
    return "".join(
        sign if sign.isprintable() else sign.encode("unicode_escape").decode() for sign in text
    )
