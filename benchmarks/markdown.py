"""The benchmarks print their tables as Markdown, to be pasted into the manual."""


def heading(columns: str) -> str:
    """A table's first two lines, from `A | B | C`."""
    return f"| {columns} |\n|" + "---|" * (1 + columns.count("|"))
