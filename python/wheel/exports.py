"""exports.py NM OUTPUT OBJECT...: a linker script for a library of just what the objects need."""

import subprocess
import sys
from pathlib import Path


def main(nm: str, output: str, *objects: str) -> None:
    listing = subprocess.check_output(
        [nm, "--undefined-only", "--portability", *objects], text=True
    )
    rows = (line.split() for line in listing.splitlines())
    symbols = sorted({row[0] for row in rows if row[1:2] == ["U"]})
    kept = "".join(f'EXTERN("{symbol}")\n' for symbol in symbols)
    exported = "".join(f'  "{symbol}";\n' for symbol in symbols)
    Path(output).write_text(f"{kept}VERSION {{ TENSOR_OPT {{ global:\n{exported}local: *; }}; }}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
