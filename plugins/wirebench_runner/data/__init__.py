"""The files that `--data` takes."""
