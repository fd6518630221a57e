"""Print the speed table: python -m benchmarks [--quick] [name ...]."""

import argparse
import pkgutil

from benchmarks import speed
from benchmarks.harness import HEADING, rows_in_new_process

found = {module.name for module in pkgutil.iter_modules(speed.__path__) if module.name[0] != "_"}
names = ["study", *sorted(found - {"study", "filters"}), "filters"]
parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("names", nargs="*", default=names, help=", ".join(names))
parser.add_argument("--quick", action="store_true", help="small inputs only")
arguments = parser.parse_args()

print(HEADING, flush=True)
for name in arguments.names:
    for row in rows_in_new_process(name, arguments.quick):
        print(row, flush=True)
