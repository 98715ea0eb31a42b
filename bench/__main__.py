"""`python -m bench compare` and `python -m bench scale`."""

import argparse
import tempfile
from pathlib import Path

import platformdirs

from bench.compare import compare
from bench.product import database
from bench.scale import scale

parser = argparse.ArgumentParser(prog="python -m bench")
parser.add_argument("which", choices=["compare", "scale"])
parser.add_argument("--rounds", type=int, help="by default 12,000 to compare and 1,000,000 to scale")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument(
    "--peers", type=Path, default=platformdirs.user_cache_path("roundlog-bench"), help="where to install them"
)
options = parser.parse_args()

with tempfile.TemporaryDirectory(prefix="roundlog-bench-") as folder:
    Path(folder).chmod(0o711)
    with database(Path(folder)) as db:
        if options.which == "compare":
            compare(db, options.peers.resolve(), options.rounds or 12_000, options.seed)
        else:
            scale(db, options.rounds or 1_000_000, options.seed)
