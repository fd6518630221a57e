"""Start a rule's script: launch.py SCRIPT PACKAGE WORKING_DIRECTORY RESULTS_FOLDER.

A conda environment has no boldproof of its own. Adding the package's parent to the path would lend
it all of the host's libraries too, so the package alone is loaded, by its location.
"""

import importlib.util
import os
import runpy
import sys
from pathlib import Path

script, package, directory, results = map(Path, sys.argv[1:])

spec = importlib.util.spec_from_file_location("boldproof", package / "__init__.py")
assert spec
assert spec.loader
sys.modules[spec.name] = importlib.util.module_from_spec(spec)
spec.loader.exec_module(sys.modules[spec.name])

surroundings = importlib.import_module("boldproof.jobs.surroundings")
surroundings.exit_with_parent()
surroundings.find_caches_a_home(results)
os.chdir(directory)
runpy.run_path(str(script))
