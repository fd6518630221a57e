"""Print the speed table: python -m benchmarks [--quick] [name ...]."""

import argparse
import importlib
import pkgutil

from benchmarks import speed

names = [module.name for module in pkgutil.iter_modules(speed.__path__) if module.name[0] != "_"]
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=names, help=", ".join(names))
parser.add_argument("--quick", action="store_true", help="small inputs only")
arguments = parser.parse_args()

print("| Work | Peer | boldproof | Peer's | Ratio | Accuracy |\n|---|---|---|---|---|---|")
for name in arguments.names:
    for row in importlib.import_module(f"benchmarks.speed.{name}").rows(arguments.quick):
        print(
            f"| {row.work} | {row.peer} | {row.ours:.3g} {row.unit} | {row.theirs:.3g} {row.unit} "
            f"| {row.ratio:.1f}× | {row.accuracy} |",
            flush=True,
        )
