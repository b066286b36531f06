"""Errors and notes in the page's terms: its own controls in place of commands and flags."""

import os
import re

from wirebench_core.model.findings import Failure
from wirebench_core.workbench import Workbench

_ADDRESS = "Set its address under Environments."
_REWORDINGS = (
    (r"Pass one of these with -e: .*", "Choose one in the top bar."),
    (r"Set one, even if it is that address: wirebench env set .*", _ADDRESS),
    (r"(?:(?<=\. )|^)(?:(?!\. ).)*wirebench env set NAME --endpoint.*", _ADDRESS),
    (r"Set it with 'wirebench env set'", "Set it under Environments"),
    (r"Add it with 'wirebench env set .*", "Choose another in the top bar."),
    (r"Pass --var (\S+?)=VALUE\.", r"Give \1 a value under Values."),
    (r"Pass --sequence NAME\.", "Run a sequence."),
    (r"with 'run --sequence',", "in a sequence,"),
    (r"Add one with 'wirebench import' or 'save'\.", "Import some."),
    (r"To replace it, use --update\.", "To replace it, import again and tick Update."),
    (r"Say which with --name \((.*)\), or leave out --update\.", r"Give its name: \1."),
    (r"Run 'wirebench import SOURCE --update'", "Import its contract again, and tick Update"),
    (r"import the contract with --update", "import the contract again and tick Update"),
    (r"Send it, and pass --as-curl to 'history show'\.", "Send it, and copy it from History."),
    (r"Send it, then use 'wirebench snapshot save'\.", "Send it, then save a snapshot."),
    (r" ?The describe tool and 'call --schema' show .*", " The Contract tab shows what it takes."),
    (r" ?(Find its id with 'history list'|`operations` lists them under items)\.", ""),
    (r" It is in History as \w+\.", ""),
    (r", which `wirebench validate` lists", ""),
    (r"Pass its credentials with --header.*", "Download it, and import the file."),
    (r"`run` skips", "A run skips"),
)


def reworded(bench: Workbench, message: str) -> str:
    """Advice that only the terminal can follow stays as it is."""
    for pattern, replacement in _REWORDINGS:
        message = re.sub(pattern, replacement, message)
    return message.replace(f"{bench.folder}{os.sep}", "") if bench.folder else message


def failure_of(bench: Workbench, error: Exception) -> Failure:
    shown = bench.shown_error(error)
    return Failure(code=shown.code, message=reworded(bench, shown.message))
