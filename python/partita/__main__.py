"""Runs the command line for ``python -m partita``."""

import sys

from partita._cli import main

sys.exit(main())
