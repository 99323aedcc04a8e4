"""Describes partita's NetworkX backend, which ``partita._networkx`` implements.

Every ``import networkx`` loads this module. It is a separate package so that this does not import partita.
"""


def info() -> dict[str, object]:
    """Return the value of the entry point ``networkx.backend_info``, which NetworkX adds to its docs."""
    graph_note = "Only undirected graphs without negative weights are supported."
    return {
        "backend_name": "partita",
        "project": "partita",
        "package": "partita",
        "short_summary": "Parallel, deterministic community detection.",
        "functions": {
            "leiden_communities": {"additional_docs": f"{graph_note} max_level and theta are not supported."},
            "louvain_communities": {
                "additional_docs": f"{graph_note} max_level and a threshold above the default are not "
                "supported, and a lower threshold has no effect."
            },
            "modularity": {"additional_docs": graph_note},
        },
    }
