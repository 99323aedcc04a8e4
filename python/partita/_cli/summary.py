"""The summary that a command prints, as aligned text or as JSON."""

import json

from partita._cli.parser import CommandParser
from partita._common.formatting import format_number
from partita._correlation.bounds import LowerBound
from partita._graph.graph import Graph
from partita._graph.result import Result

Summary = dict[str, object]

_SECONDS_DECIMAL_PLACES = 6
_CAPTION_BY_KEY = {"n": "vertices", "m": "edges", "merged": "rows merged"}


def add_json_argument(parser: CommandParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")


def summarize_graph(graph: Graph) -> Summary:
    return {"n": graph.n, "m": graph.m, "merged": graph.merged}


def summarize_result(result: Result | LowerBound) -> Summary:
    return {**result.summary(), "seconds": round(result.seconds, _SECONDS_DECIMAL_PLACES)}


def format_summary(summary: Summary, as_json: bool) -> str:
    """Format ``summary``. In text, the entry ``objective`` becomes the caption of the entry ``value``."""
    if as_json:
        return json.dumps(summary)
    captions = _CAPTION_BY_KEY | {"value": str(summary.get("objective", ""))}
    value_by_caption = {
        captions.get(key, key).replace("_", " "): format_number(value)
        for key, value in summary.items()
        if key != "objective"
    }
    width = max(map(len, value_by_caption))
    return "\n".join(f"{caption:{width}}  {value}" for caption, value in value_by_caption.items())
