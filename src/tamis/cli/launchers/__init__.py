"""The programs of HMMER, as `tamis shims` installs them."""

import sys
from typing import NoReturn

from tamis.cli import rare_collections


def launch(name: str) -> NoReturn:
    """What the scripts call. They outlive an upgrade, so this name and place are fixed."""
    with rare_collections():
        from tamis.cli.launchers.launcher import command_named
        from tamis.cli.main import run

        sys.argv[0] = name
        # CheckM tells a wrong option from other failures by the status 1.
        run(command_named(name), name, usage_status=1)
