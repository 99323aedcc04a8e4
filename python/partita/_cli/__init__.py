"""The command line. ``commands`` has a module for each command, and ``dispatch`` runs the selected one."""

from partita._cli.dispatch import main

__all__ = ["main"]
