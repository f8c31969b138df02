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
