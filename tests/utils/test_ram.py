import types

import psutil
import pytest

from smpy_nonstationary.utils import ram

GB = 10**9
UNLIMITED = 9223372036854771712  # as version 1 writes it


@pytest.fixture
def system(tmp_path, monkeypatch):
    """A machine with 100 GB free, whose /proc/self and cgroups are the given files."""
    monkeypatch.setattr(ram, "_PROCESS", tmp_path)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: types.SimpleNamespace(available=100 * GB))

    def set_up(cgroup, kind, files, root="/"):
        options = "rw,memory" if kind == "cgroup" else "rw"
        mounts = [
            "20 1 8:1 / / rw - ext4 /dev/sda1 rw",
            f"29 20 0:25 / {tmp_path}/cpu rw - cgroup cgroup rw,cpu",
            rf"30 20 0:26 {root} {tmp_path}/c\040g rw shared:4 - {kind} {kind} {options}",
        ]
        (tmp_path / "mountinfo").write_text("\n".join(mounts))
        (tmp_path / "cgroup").write_text(cgroup)
        for name, content in files.items():
            (tmp_path / "c g" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "c g" / name).write_text(f"{content}\n")

    return set_up


def test_a_slurm_jobs_limit_counts_less_what_the_job_uses_but_not_its_cached_files(system):
    files = {
        "slurm/memory.max": 64 * GB,
        "slurm/job/memory.max": 8 * GB,
        "slurm/job/memory.current": 6 * GB,
        "slurm/job/memory.stat": f"anon {3 * GB}\nactive_file {GB}\ninactive_file {2 * GB}",
        "slurm/job/step/memory.max": "max",
        "slurm/other/memory.max": GB,
    }
    system("0::/slurm/job/step", "cgroup2", files)
    assert ram.available_bytes() == 5 * GB
    ram.check_fits(4 * GB, "this", "")
    with pytest.raises(ram.TooLargeError, match=r"5\.0 GB is available"):
        ram.check_fits(6 * GB, "this", "")


@pytest.mark.parametrize(("root", "folder"), [("/", "docker/outer/"), ("/docker/outer", "")])
def test_version_1_in_a_nested_container(system, root, folder):
    files = {
        f"{folder}memory.limit_in_bytes": UNLIMITED,
        f"{folder}inner/memory.limit_in_bytes": 4 * GB,
        f"{folder}inner/memory.usage_in_bytes": 2 * GB,
        f"{folder}inner/memory.stat": f"inactive_file 0\ntotal_inactive_file {GB}",
    }
    system("5:cpu:/elsewhere\n4:memory:/docker/outer/inner\n0::/", "cgroup", files, root)
    assert ram.available_bytes() == 3 * GB


def test_version_1_tells_the_limit_of_an_ancestor_that_is_not_mounted(system):
    files = {"memory.limit_in_bytes": UNLIMITED, "memory.stat": f"hierarchical_memory_limit {GB}"}
    system("4:memory:/job/mine", "cgroup", files, root="/job/mine")
    assert ram.available_bytes() == GB


def test_a_cgroup_over_its_limit_has_nothing_left(system):
    system("0::/", "cgroup2", {"memory.max": GB, "memory.current": 2 * GB})
    assert ram.available_bytes() == 0


def test_without_cgroups_the_machine_decides(system):
    assert ram.available_bytes() == 100 * GB


@pytest.mark.skipif(not hasattr(psutil, "RLIMIT_AS"), reason="the system has no such limit")
def test_an_address_space_limit_counts_less_what_is_mapped(system):
    process = psutil.Process()
    before = process.rlimit(psutil.RLIMIT_AS)
    process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 2 * GB, before[1]))
    try:
        assert ram.available_bytes() == pytest.approx(2 * GB, rel=0.1)
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)
