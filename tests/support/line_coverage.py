"""Prints the line coverage of src/ that each lcov file of a folder gives, and lists the rest."""

import sys
from pathlib import Path

Line = tuple[Path, int]
SOURCES = Path(__file__).resolve().parents[2] / "src"


def read_counts(report: Path) -> dict[Line, int]:
    counts = {}
    file = Path()
    for record in report.read_text().splitlines():
        kind, _, value = record.partition(":")
        if kind == "SF":
            file = (report.parent / value).resolve()
        elif kind == "DA" and file.is_relative_to(SOURCES):
            number, count = map(int, value.split(","))
            counts[file, number] = count
    return counts


def list_lines(lines: set[Line]) -> str:
    """With their text, and the file with the most first."""
    numbers: dict[Path, list[int]] = {}
    for file, number in sorted(lines):
        numbers.setdefault(file, []).append(number)
    listing = ""
    for file in sorted(numbers, key=lambda file: -len(numbers[file])):
        text = file.read_text().split("\n")
        listing += f"{file.relative_to(SOURCES.parent)}: {len(numbers[file])}\n"
        listing += "".join(f"{number:6} {text[number - 1]}\n" for number in numbers[file])
    return listing


def main(folder: Path) -> None:
    counts = {report.stem: read_counts(report) for report in sorted(folder.glob("*.lcov"))}
    lines = {line for each in counts.values() for line in each}
    reached = {name: {line for line in each if each[line]} for name, each in counts.items()}
    reached["together"] = set().union(*reached.values())
    for name, some in reached.items():
        print(f"{name:10}{len(some):8,} of {len(lines):,} lines  {len(some) / len(lines):.1%}")
    (folder / "uncovered.txt").write_text(list_lines(lines - reached["together"]))
    print("The others are in", folder / "uncovered.txt")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
