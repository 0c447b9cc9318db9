"""Copies OpenBLAS and its licence from the package scipy-openblas32 into the given directory.

That package is made to be copied into wheels, and asks not to be depended on at run time. A copy of
our own also shares no threads with numpy's or scipy's.
"""

import importlib.metadata
import shutil
import sys
from pathlib import Path

directory = Path(sys.argv[1])
try:
    files = importlib.metadata.files("scipy-openblas32") or []
except importlib.metadata.PackageNotFoundError:
    print("scipy-openblas32 is not installed, so this wheel will need the system's OpenBLAS")
    files = []
for file in files:
    if ".so" in file.suffixes:
        shutil.copy(str(file.locate()), directory)
    elif file.name == "LICENSE.txt":
        shutil.copy(str(file.locate()), directory / "OpenBLAS-LICENSE.txt")
