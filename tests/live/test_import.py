import smpy_nonstationary as sn
from smpy_nonstationary import public
from tests.helpers import python


def test_a_router_loads_no_library_beyond_those_that_numba_does():
    python("""
        import sys
        import numba
        numba.njit(lambda: 0)()
        def libraries():
            return {name.partition(".")[0] for name in sys.modules} - sys.stdlib_module_names
        before = libraries()
        import smpy_nonstationary as sn
        router = sn.Router(["a", "b"])
        router.observe(router.choose()[0], 1.0)
        sn.Router.from_json(router.to_json()).estimates()
        assert libraries() - before == {"smpy_nonstationary"}, libraries() - before
    """)


def test_the_names_that_load_one_by_one_are_those_that_type_checkers_see():
    seen = {name: value for name, value in vars(public).items() if not name.startswith("_")}
    assert {name: getattr(sn, name) for name in sn.__all__} == seen
    assert set(sn.__all__) <= set(dir(sn))
    assert not hasattr(sn, "Rooter")
