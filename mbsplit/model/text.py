"""Text for people to read. This module imports nothing, so any command may use it."""


class Text(str):
    """Lines that a notebook or a prompt shows as lines, without `print`."""

    def __repr__(self) -> str:
        return str(self)


def escaped(line: str) -> str:
    """Users' text is shown, and never obeyed by a terminal."""
    return "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line)
