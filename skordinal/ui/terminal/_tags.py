"""Giving an item its tags in a terminal."""

import re
from collections.abc import Callable, Mapping

from ...tables import folded, listed, quoted
from ._input import Keyboard, Lines
from ._screen import Screen

_KEYS = "1234567890"
_MOST_LISTED = 40


class TagPrompt:
    """At a keyboard, a key toggles a tag and Enter saves. A line names all of an item's tags."""

    def __init__(
        self,
        replies: Lines,
        screen: Screen,
        tags: list[str],
        chosen: list[str],
        idle: Callable[[], None],
    ) -> None:
        """``chosen`` is changed in place, so that it outlasts a command."""
        self._replies, self._screen, self._idle = replies, screen, idle
        self._tags, self._chosen = list(dict.fromkeys([*tags, *chosen])), chosen
        self._keys = dict(zip(_KEYS, self._tags, strict=False))

    def ask(self, commands: Mapping[str, str]) -> str | list[str]:
        """The tags, or the key of one of the ``commands``."""
        if self._keys:
            self._screen.menu(self._keys)
        if others := self._tags[len(_KEYS) :]:
            self._screen.say(f"Also: {listed(others, _MOST_LISTED)}")
        if isinstance(self._replies, Keyboard):
            self._screen.menu({"enter": "save", "/": "find or add a tag", **commands})
            return self._by_keys(self._replies, commands)
        self._screen.say("Type keys or names, as in: 1 3; billing; +new tag. Type - for no tags.")
        self._screen.menu(commands)
        return self._by_line(commands)

    def _by_keys(self, keyboard: Keyboard, commands: Mapping[str, str]) -> str | list[str]:
        if self._chosen:
            self._say_chosen()
        while (press := keyboard.press().lower()) not in commands:
            # A second Enter must not say that the next item has no tags.
            if press == "-" or (press == "enter" and self._chosen):
                return [] if press == "-" else self._chosen
            if press == "enter":
                self._screen.say("Choose some tags, or press - for none.")
            elif press == "/":
                self._screen.say("Part of a tag's name, or + and a new one:")
                for tag in self._tags_in(keyboard.text()):
                    if tag not in self._chosen:
                        self._toggle(tag)
            elif press:
                self._toggle(self._keys.get(press))
            else:
                self._idle()
        return press

    def _by_line(self, commands: Mapping[str, str]) -> str | list[str]:
        while folded(line := self._replies.text()) not in commands:
            if line == "-":
                return []
            tags = self._tags_in(line)
            if tags and None not in tags:
                return list(filter(None, tags))
            self._idle()
        return folded(line)

    def _tags_in(self, line: str) -> list[str | None]:
        parts = [part.strip() for part in re.split("[;,]", line)]
        parts = [line] if folded(line) in map(folded, self._tags) else parts
        return [tag for part in filter(None, parts) for tag in self._named(part)]

    def _named(self, part: str) -> list[str | None]:
        is_keys = all(key in self._keys for key in part.split())
        if is_keys and folded(part) not in map(folded, self._tags):
            return [self._keys[key] for key in part.split()]
        return [self._find(part)]

    def _find(self, text: str) -> str | None:
        wanted = folded(text.removeprefix("+"))
        if not wanted:
            return None
        if same := [tag for tag in self._tags if folded(tag) in (wanted, folded(text))]:
            return same[0]
        if text.startswith("+"):
            self._tags.append(text[1:].strip())
            return self._tags[-1]
        found = [tag for tag in self._tags if wanted in folded(tag)]
        if len(found) == 1:
            return found[0]
        self._screen.say(
            f"{quoted(text)} could be {listed(found)}."
            if found
            else f"No tag has {quoted(text)} in it. To add it, type + before it."
        )
        return None

    def _toggle(self, tag: str | None) -> None:
        if tag is not None:
            (self._chosen.remove if tag in self._chosen else self._chosen.append)(tag)
            self._say_chosen()

    def _say_chosen(self) -> None:
        self._screen.say(f"Tags: {'; '.join(self._chosen) or 'none yet'}")
