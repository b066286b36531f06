"""`python -m wirebench_core` is the `wirebench` command."""

from wirebench_core.cli.main import main

main()
