"""Text for people to read."""


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def printable(text: str) -> str:
    """Spell out control characters, so that a cell cannot move the cursor or restyle the screen."""
    return "".join(
        sign if sign.isprintable() else sign.encode("unicode_escape").decode() for sign in text
    )


def say(*lines: str) -> None:
    """Print lines that may hold a user's text."""
    for line in lines:
        print(printable(line), flush=True)
