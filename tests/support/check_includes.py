"""Fails unless includes point one way between the layers of src/, and never between families.

Only base may include the headers of the operating system.
"""

import re
import sys
from pathlib import Path, PurePath

LAYERS = ["base", "findings", "tensor", "document", "containers", "encoding", "ops", "models",
          "formats", "servers", "pipeline", "report", "cli"]
BLIND_TO_FORMATS = {"report"}
SYSTEM_HEADER = re.compile(
    r"(sys|linux|asm|arpa|net|netinet)/.+|(dirent|dlfcn|fcntl|fnmatch|ftw|glob|grp|malloc|netdb"
    r"|poll|pthread|pwd|sched|semaphore|signal|spawn|strings|termios|unistd|utime)\.h|csignal")


def family(path: PurePath) -> str | None:
    is_in_folder = path.parts[0] == "formats" and len(path.parts) > 2
    return path.parts[1] if is_in_folder and path.parts[1] != "common" else None


def fault(source: PurePath, target: PurePath) -> str | None:
    layer, used = source.parts[0], target.parts[0]
    if SYSTEM_HEADER.fullmatch(target.as_posix()):
        return None if layer == "base" else "only base may call the operating system"
    if used == "CLI":
        return None if layer == "cli" else "only cli may see CLI11"
    if used not in LAYERS:
        return None
    if LAYERS.index(used) > LAYERS.index(layer):
        return f"{layer} lies below {used}"
    if used == "formats" and layer in BLIND_TO_FORMATS:
        return f"{layer} may see no format"
    if family(target) not in (None, family(source)) and source != PurePath("formats/table.cpp"):
        return "only the table may see a family of formats"
    return None


def main(root: Path) -> int:
    faults = [
        f"{path}: includes {target}, but {why}"
        for path in sorted([*root.rglob("*.h"), *root.rglob("*.cpp")])
        for target in re.findall(r'^# *include ["<](.+)[">]', path.read_text(), re.MULTILINE)
        if (why := fault(path.relative_to(root), PurePath(target)))
    ]
    print(*faults, sep="\n", end="\n" if faults else "")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
