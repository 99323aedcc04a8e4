"""The titles and the order of the tables in the report."""

from functools import partial

from benches.report import basics, challenge, clustering, constraints, partitioning
from benches.report.markdown import format_tables
from benches.report.scaling import tabulate_correlation_scaling, tabulate_scaling

TABLES = {
    "Partitioning": partitioning.tabulate_partitioning,
    "Threads and memory": partial(tabulate_scaling, job="partition", memory_peer="kaminpar default"),
    "Exact balance": partitioning.tabulate_exact_balance,
    "Time limit": partitioning.tabulate_time_limit,
    "Constraints": constraints.tabulate_constraints,
    "Repartitioning": constraints.tabulate_repartitioning,
    "Communities": clustering.tabulate_communities,
    "Communities: threads and memory": partial(tabulate_scaling, job="communities"),
    "Communities: time limit": clustering.tabulate_communities_time_limit,
    "Communication volume": challenge.tabulate_volume,
    "Communication volume: cost": challenge.tabulate_volume_overhead,
    "Mix": challenge.tabulate_mix,
    "Challenge ranking": challenge.tabulate_ranking,
    "Correlation clustering": clustering.tabulate_correlation,
    "Correlation clustering: threads and memory": tabulate_correlation_scaling,
    "Correlation clustering: time limit": clustering.tabulate_correlation_time_limit,
    "Lower bounds": clustering.tabulate_lower_bounds,
    "Exact solving": clustering.tabulate_exact_solving,
    "Text files": basics.tabulate_text_files,
    "PIVOT, measures and input": basics.tabulate_basic_jobs,
}


def format_report(results):
    return format_tables({title: tabulate(results) for title, tabulate in TABLES.items()})
