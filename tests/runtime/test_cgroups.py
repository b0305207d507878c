"""CPU and memory limits, read from mock `/proc` and cgroup file systems."""

import math
import os
import sys

import numpy as np
import pytest
from support.samples import run_python

import fuzzytext as ft
from fuzzytext._runtime import cgroups, memory, threads

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="cgroups are specific to Linux")

V2_MOUNT = "30 23 0:26 / {}/v2 rw,nosuid shared:4 master:1 - cgroup2 cgroup2 rw,nsdelegate\n"
V1_MOUNTS = (
    "31 23 0:27 ROOT {0}/cpuset rw - cgroup cgroup rw,cpuset\n"
    "32 23 0:28 ROOT {0}/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n"
    "33 23 0:29 ROOT {0}/memory rw - cgroup cgroup rw,memory\n"
)
V1_GROUPS = "5:memory:/jobs/7\n4:cpu,cpuacct:/jobs/7\n3:cpuset:/other\n"
# Each value holds /proc/self/cgroup, /proc/self/mountinfo and the files of the groups, which
# allow 2.5 cores and 100 MB.
LIMITED_HOSTS = {
    "v2 container": (
        "0::/\n",
        V2_MOUNT,
        {"v2/cpu.max": "250000 100000", "v2/memory.max": "100000000"},
    ),
    "v2 nested": (
        "0::/work.slice/job:7.scope\n",
        V2_MOUNT,
        {
            "v2/work.slice/cpu.max": "125000 50000",
            "v2/work.slice/memory.max": "900000000",
            "v2/work.slice/job:7.scope/cpu.max": "max 100000",
            "v2/work.slice/job:7.scope/memory.max": "100000000",
            "v2/other.slice/cpu.max": "1000 100000",
        },
    ),
    "v1 container": (
        V1_GROUPS,
        V1_MOUNTS.replace("ROOT", "/jobs/7"),
        {
            "cpu,cpuacct/cpu.cfs_quota_us": "250000",
            "cpu,cpuacct/cpu.cfs_period_us": "100000",
            "memory/memory.limit_in_bytes": "100000000",
        },
    ),
    "v1 nested, beside an empty v2 hierarchy": (
        V1_GROUPS + "0::/jobs/7\n",
        V1_MOUNTS.replace("ROOT", "/") + V2_MOUNT.replace("{}", "{0}"),
        {
            "cpu,cpuacct/jobs/cpu.cfs_quota_us": "-1",
            "cpu,cpuacct/jobs/cpu.cfs_period_us": "100000",
            "cpu,cpuacct/jobs/7/cpu.cfs_quota_us": "250000",
            "cpu,cpuacct/jobs/7/cpu.cfs_period_us": "100000",
            "memory/jobs/memory.limit_in_bytes": "100000000",
            "memory/jobs/7/memory.limit_in_bytes": "9223372036854771712",
        },
    ),
}
UNLIMITED_HOSTS = {
    "no limits": ("0::/\n", V2_MOUNT, {"v2/cpu.max": "max 100000", "v2/memory.max": "max"}),
    "not mounted": ("0::/\n", "", {}),
    "malformed": ("?\n0::/\n", "?\n" + V2_MOUNT, {"v2/cpu.max": "1 0", "v2/memory.max": ""}),
    "outside the namespace": ("0::/../other\n", V2_MOUNT, {"v2/memory.max": "1000"}),
    "outside the mount": (
        V1_GROUPS,
        V1_MOUNTS.replace("ROOT", "/jobs/8"),
        {"memory/memory.limit_in_bytes": "1000"},
    ),
}


@pytest.fixture
def mock_host(request, tmp_path, monkeypatch):
    groups, mounts, files = request.param
    root = tmp_path / "mount point"
    mounts = mounts.format(str(root).replace(" ", r"\040"))
    for name, content in (files | {"cgroup": groups, "mountinfo": mounts}).items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(content + "\n")
    monkeypatch.setattr(cgroups, "PROCESS_DIRECTORY", root)
    monkeypatch.setattr(memory, "_read_memory_limit", memory._read_memory_limit.__wrapped__)
    monkeypatch.setattr(threads, "_read_cpu_quota", threads._read_cpu_quota.__wrapped__)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 64)
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)


@pytest.mark.usefixtures("mock_host")
@pytest.mark.parametrize("mock_host", LIMITED_HOSTS.values(), ids=LIMITED_HOSTS, indirect=True)
def test_limits_are_enforced():
    assert ft.runtime_info()["threads"] == 3
    assert ft.cosine_similarity(np.ones((1000, 1))).shape == (1000, 1000)
    with pytest.raises(MemoryError, match=r"need 0\.1 GB"):
        ft.cosine_similarity(np.ones((5000, 1)))


@pytest.mark.usefixtures("mock_host")
@pytest.mark.parametrize("mock_host", UNLIMITED_HOSTS.values(), ids=UNLIMITED_HOSTS, indirect=True)
def test_absent_limits_are_infinite():
    assert ft.runtime_info()["threads"] == 64
    assert cgroups.read_memory_limit() == math.inf


def test_python_cpu_count_sets_the_default_thread_count():
    code = "import fuzzytext; print(fuzzytext.runtime_info()['threads'])"
    environment = os.environ | {"PYTHON_CPU_COUNT": "1", "OMP_NUM_THREADS": ""}
    assert run_python(code, env=environment) == "1"
