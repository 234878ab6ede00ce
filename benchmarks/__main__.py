"""`python -m benchmarks [NAME…]`: all of them, or those named."""

import sys
from importlib import import_module

BENCHMARKS = ("commands", "runs", "board", "memoir", "history", "nodes", "routing", "stages")

for name in sys.argv[1:] or BENCHMARKS:
    if name not in BENCHMARKS:
        sys.exit(f"The benchmarks are: {', '.join(BENCHMARKS)}")
    print(f"\n## {name}\n", flush=True)
    import_module(f"benchmarks.{name}").main()
