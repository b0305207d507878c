"""Linking and deduplicating tables, from the raw columns to the matches or groups."""

from ..datasets.linkage_tasks import MULTI_FIELD_SETS, PERSON_SETS, load_task
from ..support.linkers import prepare_record_linker, prepare_splink
from ..support.workload import Workload, make_memory_workload

PEERS = {"splink": prepare_splink}
PERSONS = Workload("person records", tuple(PERSON_SETS), load_task, prepare_record_linker, PEERS)

WORKLOADS = [
    Workload("raw tables to result", MULTI_FIELD_SETS, load_task, prepare_record_linker, PEERS),
    PERSONS,
    make_memory_workload(PERSONS),
]
