import pytest

from smpy_nonstationary.cli.parser import make_parser


@pytest.mark.parametrize("flag", ["horizon", "repetitions", "jobs", "seed"])
def test_a_whole_number_may_be_written_in_any_way(flag, capsys):
    def parsed(text):
        return getattr(make_parser().parse_args(["run", "x", f"--{flag}={text}"]), flag)

    for text in ("1e4", "10_000", "10000.0", "1E+4", "0.1e5"):
        assert (parsed(text), type(parsed(text))) == (10_000, int)
    assert parsed(2**64 + 1) == 2**64 + 1
    for text in ("1.5", "1e-1", "nan", "inf", "ten", "", "1e999999999", "1.0000000000000000001"):
        with pytest.raises(SystemExit):
            parsed(text)
        assert "must be a whole number" in capsys.readouterr().err


def test_the_values_of_a_sweep_keep_their_kind_and_every_digit():
    options = make_parser().parse_args(["sweep", "x", f"--vary=T=1e4,2_000,0.5,a,{2**64 + 1}"])
    assert repr(options.vary) == repr([("T", [10_000, 2000, 0.5, "a", 2**64 + 1])])
