"""Digests of the code that a step runs, blind to comments, docstrings and layout."""

import ast
import importlib.util
import sysconfig
from collections.abc import Iterator
from pathlib import Path

from boldproof.planning.stamps import stamp_listing
from boldproof.planning.step import digest

PACKAGE = Path(__file__).parents[1]
_SOURCE_SUFFIXES = {".py", ".pyi", ".j2", ".html", ".css", ".js", ".mplstyle"}


class CodeIndex:
    """The modules below one import root, each parsed once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._parsed: dict[Path, tuple[str, list[Path]]] = {}

    def stamp(self, name: str) -> str:
        """A digest of the module that holds `name`, and of all that it imports from this root."""
        return digest(" ".join(self._parse(file)[0] for file in self.reach(name)))

    def reach(self, name: str) -> list[Path]:
        found: set[Path] = set()
        waiting = self._files(name)
        while waiting:
            if (file := waiting.pop()) not in found:
                found.add(file)
                waiting += self._parse(file)[1]
        return sorted(found)

    def _files(self, name: str) -> list[Path]:
        """A module's file, or all of a package's, since packages may load their parts lazily."""
        parts = name.replace(":", ".").split(".")
        while parts:
            place = self.root.joinpath(*parts)
            if (module := place.with_name(f"{place.name}.py")).is_file():
                return [module]
            if (place / "__init__.py").is_file():
                files = (file for file in place.rglob("*") if file.is_file())
                return [file for file in files if file.suffix in _SOURCE_SUFFIXES]
            parts.pop()
        return []

    def _parse(self, file: Path) -> tuple[str, list[Path]]:
        if file not in self._parsed:
            self._parsed[file] = self._read(file)
        return self._parsed[file]

    def _read(self, file: Path) -> tuple[str, list[Path]]:
        if file.suffix != ".py":
            return digest(file.read_bytes()), []
        tree = _WithoutDocstrings().visit(ast.parse(file.read_bytes()))
        package = ".".join(file.parent.relative_to(self.root).parts)
        imported = [found for name in _imports(tree, package) for found in self._files(name)]
        return digest(ast.unparse(tree)), imported


class _WithoutDocstrings(ast.NodeTransformer):
    def visit_Expr(self, node: ast.Expr) -> ast.Expr | None:
        return None if isinstance(node.value, ast.Constant) else node


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Constant) and str(node.value).startswith("boldproof."):
            yield from str(node.value).split()[:1]  # A registry's import path.


def stamp_user_code(import_path: str) -> tuple[str, list[Path]]:
    """The digest of code that has been imported by path, and the files that it rests on."""
    top = import_path.replace(":", ".").partition(".")[0]
    spec = importlib.util.find_spec(top)
    assert spec is not None
    place = Path([*(spec.submodule_search_locations or []), spec.origin][0])
    libraries = [sysconfig.get_path(name) for name in ("purelib", "platlib", "stdlib")]
    if spec.origin and any(place.is_relative_to(folder) for folder in libraries):
        # An installed library changes only by being installed again.
        return stamp_listing([Path(spec.origin)]), [Path(spec.origin)]
    index = CodeIndex(place.parent)
    return index.stamp(import_path), index.reach(import_path)
