"""fuzzytext and Splink, each from the raw Arrow tables of a `LinkageTask` to its result.

Each `prepare_*` function returns a call. To deduplicate, it returns each row's group id. To link,
it returns the choice rows and the query rows of each query's best match.
"""

import logging
from contextlib import contextmanager

import numpy as np

from .peers import UnavailableError

THRESHOLD = 0.5


def _convert_tables(task):
    import pyarrow as pa

    return [pa.table(table) for table in (task.choices, task.queries) if table is not None]


def prepare_record_linker(task, n_jobs):
    from fuzzytext import RecordLinker

    tables = _convert_tables(task)

    def link_records():
        linker = RecordLinker(n_jobs=n_jobs).fit(*tables)
        if task.queries is None:
            return linker.duplicates()
        matches = linker.match(tables[1])
        return matches.choice, matches.query

    return link_records


def _register_table(database, connection, name, table, derived_columns):
    """Give Splink `table` in lower case, with row indices and the derived columns."""
    cleaned = ", ".join(f"nullif(lower(trim({c})), '') as {c}" for c in table.column_names)
    derived = "".join(f", {sql} as {column}" for column, sql in derived_columns.items())
    connection.register("raw_table", table.append_column("unique_id", [np.arange(len(table))]))
    connection.execute(
        f"create table {name} as select *{derived} "
        f"from (select unique_id, {cleaned} from raw_table)"
    )
    return database.register(name, dataset_display_name=name)


def _train_splink(linker, model):
    linker.training.estimate_probability_two_random_records_match(
        model.deterministic_rules, model.deterministic_recall
    )
    linker.training.estimate_u_using_random_sampling(seed=0)
    for rule in model.training_rules:
        # Without term frequencies, each iteration runs on counts of comparison vectors: far faster.
        linker.training.estimate_parameters_using_expectation_maximisation(
            rule, estimate_without_term_frequencies=True
        )


def _prepare_splink_training(task, n_jobs):
    """Return a function that opens a database, and yields its connection and a trained linker."""
    if len(task.choices) == 1:
        raise UnavailableError("needs several columns")
    import duckdb
    from splink import DuckDBAPI, Linker, SettingsCreator

    from .splink_models import make_model

    tables = _convert_tables(task)

    @contextmanager
    def open_trained_linker():
        model = make_model(task.name)
        settings = SettingsCreator(
            "dedupe_only" if task.queries is None else "link_only",
            comparisons=model.comparisons,
            blocking_rules_to_generate_predictions=model.prediction_rules,
            retain_matching_columns=False,
        )
        with duckdb.connect(config={"threads": n_jobs}) as connection:
            database = DuckDBAPI(connection)
            # Splink puts the table whose name sorts first on the left of each pair.
            inputs = [
                _register_table(database, connection, name, table, model.derived_columns)
                for name, table in zip(("choices", "queries"), tables, strict=False)
            ]
            linker = Linker(inputs, settings, log_level=logging.ERROR)
            _train_splink(linker, model)
            yield connection, linker

    return open_trained_linker


def _fetch_columns(connection, query):
    return tuple(connection.sql(query).fetchnumpy().values())


def _select_best_links(pairs):
    return (
        "select arg_max(unique_id_l, match_weight), unique_id_r, max(match_weight) "
        f"from {pairs.physical_name} group by unique_id_r"
    )


def prepare_splink(task, n_jobs):
    open_trained_linker = _prepare_splink_training(task, n_jobs)

    def link_records():
        with open_trained_linker() as (connection, linker):
            pairs = linker.inference.predict(THRESHOLD)
            if task.queries is not None:
                return _fetch_columns(connection, _select_best_links(pairs))[:2]
            groups = linker.clustering.cluster_pairwise_predictions_at_threshold(pairs, THRESHOLD)
            query = f"select cluster_id from {groups.physical_name} order by unique_id"
            return _fetch_columns(connection, query)[0]

    return link_records


def score_pairs_with_splink(task, n_jobs, min_weight):
    """Return the left rows, right rows and log2 odds of the pairs; to link, each query's best."""
    with _prepare_splink_training(task, n_jobs)() as (connection, linker):
        pairs = linker.inference.predict(threshold_match_weight=min_weight)
        if task.queries is not None:
            return _fetch_columns(connection, _select_best_links(pairs))
        query = f"select unique_id_l, unique_id_r, match_weight from {pairs.physical_name}"
        return _fetch_columns(connection, query)
