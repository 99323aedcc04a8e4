"""Reference implementations in plain Python, which follow the definitions and share no code with partita.

A graph is a vertex count `n` and a dict `edges` from pairs (u, v) with u <= v to weights.
"""
