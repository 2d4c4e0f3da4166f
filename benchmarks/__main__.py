"""`python -m benchmarks [--model REF] [--only NAME...]`"""

import argparse
import os
from importlib import import_module
from pathlib import Path

# The first four measure memory, so they go first, while this process is still small.
NAMES = ["command", "steps", "runs", "watch", "counting", "server", "device", "labelling"]

parser = argparse.ArgumentParser()
parser.add_argument("--model", default="starter")
parser.add_argument("--only", nargs="+", choices=NAMES, default=NAMES)
arguments = parser.parse_args()
if not os.environ.get("HEADCOUNT_DATA"):
    parser.error("set HEADCOUNT_DATA to a folder that holds ShanghaiTech")
for name in sorted(arguments.only, key=NAMES.index):
    import_module(f"benchmarks.{name}").main(arguments.model, Path(os.environ["HEADCOUNT_DATA"]).absolute())
