"""`make chaos`."""

import argparse
import sys
import tempfile
from pathlib import Path
from pprint import pprint

from tests.chaos.run import run

parser = argparse.ArgumentParser(prog="make chaos ARGS=…")
parser.add_argument("--seed", type=int, default=1)
parser.add_argument("--faults", type=int, default=200)
parser.add_argument("--commands", type=int, default=100_000)
parser.add_argument("--break-the-fence", dest="has_fence", action="store_false", help="the check must then fail")

folder = Path(tempfile.mkdtemp(prefix="ibbot-chaos-"))
found, figures = run(folder, heavy_share=0.02, pause=1.0, **vars(parser.parse_args()))
pprint(figures, sort_dicts=False)
print(*found[:50], f"{len(found)} violations. The nodes' logs are in {folder}", sep="\n")
sys.exit(bool(found))
