"""Formats numbers for summaries and reprs. Floats have 7 significant digits."""


def format_number(value: object) -> str:
    """Format an int or a float with thousands separators, and any other value with ``str``."""
    if isinstance(value, float):
        return f"{value:,.7g}"
    return f"{value:,}" if type(value) is int else str(value)


def format_repr(instance: object, /, **fields: object) -> str:
    """Return ``ClassName(field=value, ...)`` for the ``fields`` that are not None.

    Numbers have no thousands separators here, because commas separate the fields.
    """
    formatted_fields = [
        f"{name}={value:.7g}" if isinstance(value, float) else f"{name}={value}"
        for name, value in fields.items()
        if value is not None
    ]
    return f"{type(instance).__name__}({', '.join(formatted_fields)})"
