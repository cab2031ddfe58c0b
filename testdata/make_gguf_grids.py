"""Writes src/formats/gguf/grid_gaps.h from the lattice points that the gguf package decodes."""

import string
import textwrap
from pathlib import Path

import gguf
import numpy as np

HEADER = Path(__file__).parent.parent / "src/formats/gguf/grid_gaps.h"
NAMES = {"IQ1_S": "Iq1", "IQ2_XXS": "Iq2Xxs", "IQ2_XS": "Iq2Xs", "IQ2_S": "Iq2S",
         "IQ3_XXS": "Iq3Xxs", "IQ3_S": "Iq3S"}
START = """\
// Made by testdata/make_gguf_grids.py. See grids.h for what the letters mean.
#pragma once

#include <string_view>

namespace tenvert::gguf {
"""


def gaps(name: str) -> str:
    kind = getattr(gguf.quants, name)
    kind.init_grid()
    digits = np.searchsorted(kind.grid_map, kind.grid[0, 0])
    numbers = digits @ len(kind.grid_map) ** np.arange(np.size(digits, 1))
    assert numbers[0] == 0 and np.diff(numbers).min() > 0
    return "".join("+" * (gap // 52) + string.ascii_letters[gap % 52]
                   for gap in np.diff(numbers) - 1)


if __name__ == "__main__":
    text = START
    for name, constant in NAMES.items():
        lines = "".join(f'\n    "{line}"' for line in textwrap.wrap(gaps(name), 92))
        text += f"\ninline constexpr std::string_view k{constant}Gaps ={lines};\n"
    HEADER.write_text(text + "\n}  // namespace tenvert::gguf\n")
