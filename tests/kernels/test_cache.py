import os
import shutil

import smpy_nonstationary as sn
from smpy_nonstationary.kernels.compiler import entry_point
from smpy_nonstationary.policies.core.stepping import step_choose
from tests.helpers import ROOT, python

RUN = """
    import numba.core.event, smpy_nonstationary as sn
    env = sn.RestlessMAB(sn.sinusoidal_means(3, 200), sn.BernoulliNoise())
    policies = [{"archtype": sn.ResettingMOSS, "params": {"period": 50}}]
    with numba.core.event.install_recorder("numba:compile") as compiled:
        results = sn.simulate({"horizon": 200, "environment": [env], "policies": policies})
    print(bool(compiled.buffer), results.final_regret.item())
"""


def test_a_second_process_does_not_compile_until_a_kernel_changes(tmp_path):
    package = tmp_path / "smpy_nonstationary"  # the copy in the working folder is the one imported
    shutil.copytree(ROOT / package.name, package, ignore=shutil.ignore_patterns("*.nb?"))
    first, second = (python(RUN).stdout.split() for _ in range(2))
    assert (first[0], second[0], second[1]) == ("True", "False", first[1])

    rewards = package / "environments" / "rewards.py"
    rewards.write_text(rewards.read_text().replace("(shock < mean)", "(shock >= mean)"))
    recompiled, regret = python(RUN).stdout.split()
    assert recompiled == "True"
    assert float(regret) > float(first[1])


def test_policies_that_share_a_kernel_do_not_share_a_cache_file():
    policies = sn.ResettingMOSS(3, period=9), sn.SlidingWindowMOSS(3, window=9)
    first, second = (entry_point(step_choose, *p.state, arm_index=p.arm_index) for p in policies)
    assert policies[0].arm_index is policies[1].arm_index
    assert first.__qualname__ != second.__qualname__


def test_the_kernels_give_the_same_result_with_the_compiler_off():
    compiled = python(RUN).stdout.split()
    assert python(RUN, env=os.environ | {"NUMBA_DISABLE_JIT": "1"}).stdout.split()[1] == compiled[1]
