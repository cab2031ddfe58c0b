"""`python -m tenvert` runs the binary that was installed with this package."""

import os
import sys
from importlib.metadata import files

if __name__ == "__main__":
    [binary] = [file.locate() for file in files("tenvert") or [] if file.name == "tenvert"]
    os.execv(binary, ["tenvert", *sys.argv[1:]])
