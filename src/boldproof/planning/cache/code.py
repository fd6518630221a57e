"""Digests of the code that a step runs, blind to comments, docstrings and layout."""

import ast
import importlib.util
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from boldproof.names import digest
from boldproof.planning.cache.stamps import Seen, Stamper

PACKAGE = Path(__file__).parents[2]
# The package looks filters up here by name, so the plan says which ones a scenario uses.
_FILTERS = "boldproof.injection"


class CodeIndex:
    """Follows imports through boldproof and users' own modules, but not into libraries."""

    def __init__(self, stamper: Stamper | None = None) -> None:
        self._stamper = stamper or Stamper({})
        self._modules = cache(_modules)

    def stamp(self, name: str) -> str:
        """A digest of the module that holds `name`, and of all that it imports."""
        top = _parts(name)[0]
        if not _own_places(top):
            return self._stamp_library(top)
        return digest(" ".join(sorted(seen.stamp for seen in self.reach(name).values())))

    def reach(self, name: str) -> dict[Path, Seen]:
        found: dict[Path, Seen] = {}
        waiting = list(self._modules(name))
        while waiting:
            file, package = waiting.pop()
            if file not in found:
                found[file] = self._look(file, package)
                waiting += (m for imported in found[file].imports for m in self._modules(imported))
        return found

    def _look(self, file: Path, package: str) -> Seen:
        return self._stamper.look(file, lambda: _read(file, package, file.read_bytes()))

    def _stamp_library(self, top: str) -> str:
        """A library that a study names changes only by being installed again."""
        spec = importlib.util.find_spec(top)
        if not spec or not spec.has_location or not spec.origin:
            return top
        origin = Path(spec.origin)
        files = origin.parent.rglob("*.py") if spec.submodule_search_locations else [origin]
        return self._stamper.look(
            origin, lambda: (digest(b"".join(file.read_bytes() for file in sorted(files))), [])
        ).stamp


def _parts(name: str) -> list[str]:
    return name.replace(":", ".").split(".")


def _own_places(top: str) -> list[Path]:
    """The folders that hold a top-level module, if it is boldproof or a user's own."""
    if top == PACKAGE.name:
        return [PACKAGE.parent]
    if top in sys.stdlib_module_names or not (spec := importlib.util.find_spec(top)):
        return []
    places = map(Path, spec.submodule_search_locations or filter(None, [spec.origin]))
    return [p.parent for p in places if not {"site-packages", "dist-packages"} & set(p.parts)]


def _modules(name: str) -> list[tuple[Path, str]]:
    """The files that importing `name` runs first, each with the name of its package."""
    parts, found = _parts(name), []
    for place in _own_places(parts[0]):
        for depth, part in enumerate(parts, start=1):
            place, dotted = place / part, ".".join(parts[:depth])
            module, init = place.with_name(f"{part}.py"), place / "__init__.py"
            if module.is_file() and not init.is_file():
                found.append((module, dotted.rpartition(".")[0]))
                break
            if not place.is_dir():
                found += _lazy_exports(place.parent, dotted.rpartition(".")[0], part)
                break
            found += _package_files(place, dotted)
        else:
            found += _lazy_exports(place, name, "*")
    return found


def _package_files(folder: Path, package: str) -> list[tuple[Path, str]]:
    """Its `__init__`; for the report, which has templates and finds its own parts, everything."""
    files = folder.rglob("[!.]*") if folder == PACKAGE / "report" else [folder / "__init__.py"]
    return [
        (file, ".".join([package, *file.parent.relative_to(folder).parts]))
        for file in files
        if file.is_file() and "__pycache__" not in file.parts
    ]


def _lazy_exports(folder: Path, package: str, wanted: str) -> list[tuple[Path, str]]:
    if not (stub := folder / "__init__.pyi").is_file():
        return []
    exports = _imports(ast.parse(stub.read_bytes()), package)
    chosen = (name for name in exports if wanted in ("*", _parts(name)[-1]))
    return [module for name in chosen if name != f"{package}.{wanted}" for module in _modules(name)]


@cache  # A process that plans many studies parses each module once.
def _read(file: Path, package: str, source: bytes) -> tuple[str, list[str]]:
    try:
        tree = ast.parse(source) if file.suffix == ".py" else None
    except SyntaxError:  # The job that imports it will say so.
        tree = None
    if tree is None:
        return digest(source), []
    for node in _statements(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = (part for part in body if not _is_docstring(part))
    skipped = _FILTERS if file.is_relative_to(PACKAGE) else None
    return digest(ast.unparse(tree)), [name for name in _imports(tree, package) if name != skipped]


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """Like `ast.walk`, in a fraction of the time, since it stays out of expressions."""
    yield node
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for child in getattr(node, block, ()):
            yield from _statements(child)


def _imports(tree: ast.AST, package: str) -> Iterator[str]:
    for node in _statements(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            module = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            yield from (f"{module}.{alias.name}" for alias in node.names)
