"""One module for each command, which ``partita._cli.dispatch`` lists. A module defines:

- ``NAME`` and ``HELP``, which ``partita --help`` shows;
- ``add_arguments(parser)``, which declares its arguments;
- ``run_command(args)``, which reads the input, calls the library, writes the output files, and returns the
  text to print.

Every run imports all of these modules, so they import pyarrow, SciPy and matplotlib only inside functions.
"""
