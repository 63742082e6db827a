"""Lists written inside one cell of a table."""

import ast
import json
import re
from typing import Any

import numpy as np

QUOTED = r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'"""
# Quoted text is matched first, and kept, so that nothing inside it is taken for a NumPy scalar.
NUMPY_SCALAR = re.compile(rf"({QUOTED})|np\.\w+\(({QUOTED}|[^()]*)\)")


def is_list(cell: Any) -> bool:
    """Whether a cell holds several numbers, and not one."""
    return bool(re.search(r"[\[{\s;|]|,.*,", cell) if isinstance(cell, str) else np.iterable(cell))


def as_list(cell: Any, separator: str) -> list[Any]:
    """A list itself, or one written as JSON, as Python or NumPy prints it, or bare.

    A bare one is split at the pattern `separator`. A mapping becomes a list of pairs.
    """
    if isinstance(cell, str):
        cell = _parsed(cell, separator)
    if isinstance(cell, dict):
        # Parquet pads each row's mapping with the keys of the other rows.
        return [pair for pair in cell.items() if pair[1] is not None]
    return list(cell) if np.iterable(cell) else [cell]


def _parsed(cell: str, separator: str) -> Any:
    if cell[:1] + cell[-1:] in ("[]", "{}"):
        for parse in (json.loads, _python):
            try:
                return parse(cell)
            except (ValueError, TypeError, SyntaxError, RecursionError, MemoryError):
                continue
    return re.split(separator, cell)


def _python(cell: str) -> Any:
    plain = NUMPY_SCALAR.sub(lambda match: match[1] or match[2], cell)
    if re.search("[,:]", re.sub(QUOTED, "", plain)):
        return ast.literal_eval(plain)
    # NumPy prints an array without commas.
    items = re.findall(rf"{QUOTED}|\S+", plain[1:-1])
    return ast.literal_eval(f"[{','.join(items)}]")
