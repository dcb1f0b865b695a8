"""Paths inside a source, whose names are joined by slashes."""


def line_down_to(path: str) -> list[str]:
    """ "a/b" gives "a" and "a/b"."""
    names = path.split("/") if path else []
    return ["/".join(names[: end + 1]) for end in range(len(names))]
