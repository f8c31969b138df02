from tests.helpers import python


def test_importing_is_silent_and_leaves_other_libraries_alone():
    done = python("""
        import sys, numpy, scipy.special, inspect, random, seaborn, matplotlib.pyplot as plt
        libraries = numpy, scipy.special, inspect, random, seaborn, plt, numpy.random
        def functions():
            return [{n: f for n, f in vars(m).items() if callable(f)} for m in libraries]
        before, path = functions(), list(sys.path)
        import smpy_nonstationary
        from SMPyBandits.Policies import *
        from SMPyBandits.Arms import *
        from SMPyBandits.PoliciesMultiPlayers import *
        from SMPyBandits.Environment import Evaluator, EvaluatorMultiPlayers
        assert sys.path == path and functions() == before
        assert not hasattr(numpy, "in1d") or "in1d" in before[0]

        import Policies, SMPyBandits
        from Policies.UCB import UCB as by_short_name
        from Environment.CollisionModels import noCollision
        assert Policies is SMPyBandits.Policies and by_short_name is UCB is Policies.UCB
        assert noCollision.__module__.startswith("SMPyBandits.")
    """)
    assert done.stdout == done.stderr == ""


def test_the_host_may_be_imported_first_and_a_users_own_module_wins(tmp_path):
    (tmp_path / "Arms.py").write_text("mine = True")
    python("""
        import SMPyBandits
        import smpy_nonstationary as sn
        from SMPyBandits.Policies import *
        from Arms import mine
        policy = BayesUCB(2)
        policy.startGame()
        assert policy.choice() in (0, 1) and issubclass(sn.DTS, BasePolicy)
    """)


def test_the_help_needs_none_of_the_heavy_libraries():
    python("""
        import sys
        from smpy_nonstationary.cli.parser import make_parser
        make_parser().format_help()
        assert not {"numpy", "numba", "SMPyBandits"} & set(sys.modules)
    """)


def test_a_run_loads_no_slow_library_until_the_host_uses_it():
    python("""
        import sys
        import numpy as np
        import smpy_nonstationary.cli.runs
        from Arms import *
        from Environment import *
        from Policies import *
        assert not {"seaborn", "scipy.stats"} & set(sys.modules)
        assert not [name for name, value in vars().items() if "Deferred" in type(value).__name__]

        np.random.seed(0)
        drawn = UnboundedPoisson(3).draw_nparray((20,))
        import scipy.stats
        assert (drawn == scipy.stats.poisson.rvs(3, size=20, random_state=0)).all()
        assert kendalltau([0, 1, 2, 3]) == 1 - scipy.stats.kendalltau(range(4), range(4)).pvalue
        colours = palette(3)
        import seaborn
        assert colours == seaborn.hls_palette(4)[:3]
    """)
