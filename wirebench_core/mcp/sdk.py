"""Shortens the SDK's import, which is most of the server's start."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def quick_import() -> Iterator[None]:
    """Import the SDK within this block."""
    from pydantic import BaseModel

    # Of the SDK's hundreds of models, a server uses a dozen: each is compiled at first use.
    BaseModel.model_config["defer_build"] = True
    # All that is made here lives as long as the process, so collecting it is wasted work.
    gc.disable()
    try:
        yield
    finally:
        del BaseModel.model_config["defer_build"]
        gc.freeze()
        gc.enable()
