"""One adapter module for each solver.

An adapter defines `prepare_<job>(instance, threads, *variant)` for each job that it supports, where `variant`
is the rest of the solver name, such as a preset. That function builds the solver's graph, which is not
timed, and returns `run_solver(timer, k, seed)`. `run_solver` passes the call to be timed to `timer`, and
returns the labels or a scalar value.
"""
