"""The programs of HMMER, as `tamis shims` installs them."""

import gc
import sys
from typing import NoReturn

_ALLOCATIONS_BETWEEN_COLLECTIONS = 100_000


def launch(name: str) -> NoReturn:
    """What the scripts call. They outlive an upgrade, so this name and place are fixed."""
    # Looking for cycles among modules, on import and again on exit, is a tenth of a short run.
    gc.set_threshold(_ALLOCATIONS_BETWEEN_COLLECTIONS)
    from tamis.cli.launchers.launcher import command_named
    from tamis.cli.main import run

    sys.argv[0] = name
    try:
        # CheckM tells a wrong option from other failures by the status 1.
        run(command_named(name), name, usage_status=1)
    finally:
        gc.freeze()
