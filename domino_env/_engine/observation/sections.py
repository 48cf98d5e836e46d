"""Laying named features end to end."""


class Section:
    """Features of one shape, such as single values, or rows with an entry for each number."""

    def __init__(self) -> None:
        self.counts: dict[str, int] = {}

    def add(self, name: str, count: int = 1) -> int:
        """Make room for a feature, and return where it starts within the section."""
        start = len(self)
        self.counts[name] = count
        return start

    def __len__(self) -> int:
        return sum(self.counts.values())


def slices_of(*sections: tuple[Section, int]) -> dict[str, slice]:
    """Where each feature lies, given each section with the length of one of its items."""
    slices, start = {}, 0
    for section, length in sections:
        for name, count in section.counts.items():
            slices[name] = slice(start, start + count * length)
            start += count * length
    return slices
