"""The process of the `wirebench` command. It is set up before the kernel is imported."""

import gc
import io
import sys


def main() -> None:
    # A contract is millions of small objects with no cycles. At its default pace, the collector
    # scans them again and again, for half of an import's time.
    gc.set_threshold(100_000, 20, 20)
    if sys.argv[1:2] == ["import"]:
        gc.disable()  # It holds nearly all that it makes until it ends, so a scan frees nothing.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    from wirebench_core.cli.application import run

    exit_code = run(sys.argv[1:])
    gc.freeze()  # Spares the exit one last scan of everything.
    sys.exit(exit_code)
