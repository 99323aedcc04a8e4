"""An argument parser that knows which arguments are paths, and which options depend on each other."""

import argparse
from argparse import Action, Namespace
from pathlib import Path
from typing import Any, NoReturn

_USAGE_ERROR_STATUS = 2


class CommandParser(argparse.ArgumentParser):
    """Records the role of each argument, so that the checks before a run need no list of option names."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._input_files: list[Action] = []
        self._output_files: list[Action] = []
        self._output_directories: list[Action] = []
        self._dependencies: list[tuple[Action, Action]] = []
        self._conflicts: list[tuple[Action, Action]] = []

    def error(self, message: str) -> NoReturn:
        """Exit with a one-line message. The base class would print the usage too."""
        self.exit(_USAGE_ERROR_STATUS, f"{self.prog}: error: {message}\n")

    def add_input_file(self, name: str, *, help: str, metavar: str = "FILE") -> Action:
        action = self.add_argument(name, type=Path, metavar=metavar, help=help)
        self._input_files.append(action)
        return action

    def add_output_file(self, *names: str, help: str, metavar: str = "FILE") -> Action:
        action = self.add_argument(*names, type=Path, metavar=metavar, help=help)
        self._output_files.append(action)
        return action

    def add_output_directory(self, name: str, *, help: str) -> Action:
        action = self.add_argument(name, type=Path, metavar="DIRECTORY", help=help)
        self._output_directories.append(action)
        return action

    def add_dependency(self, option: Action, *, requires: Action) -> None:
        """Make it a usage error to give ``option`` without ``requires``."""
        self._dependencies.append((option, requires))

    def add_conflict(self, first: Action, second: Action) -> None:
        """Make it a usage error to give both options."""
        self._conflicts.append((first, second))

    def find_usage_error(self, args: Namespace) -> str | None:
        """Describe the first dependency or conflict that ``args`` violates."""
        for option, required in self._dependencies:
            if _is_given(option, args) and not _is_given(required, args):
                return f"{_get_flag(option)} has no effect without {_get_flag(required)}"
        for first, second in self._conflicts:
            if _is_given(first, args) and _is_given(second, args):
                return f"give {_get_flag(first)} or {_get_flag(second)}, not both"
        return None

    def get_input_files(self, args: Namespace) -> list[Path]:
        return _get_given_paths(self._input_files, args)

    def get_output_files(self, args: Namespace) -> list[Path]:
        return _get_given_paths(self._output_files, args)

    def get_output_directories(self, args: Namespace) -> list[Path]:
        return _get_given_paths(self._output_directories, args)


def _is_given(action: Action, args: Namespace) -> bool:
    return bool(getattr(args, action.dest) != action.default)


def _get_flag(action: Action) -> str:
    return action.option_strings[-1]


def _get_given_paths(actions: list[Action], args: Namespace) -> list[Path]:
    return [getattr(args, action.dest) for action in actions if _is_given(action, args)]
