import shutil
import subprocess
import sys
import tarfile
import zipfile

from tests.helpers import ROOT


def test_the_sdist_and_the_wheel_built_from_it_carry_every_file(tmp_path):
    source = tmp_path / "source"
    shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "__pycache__", "*.egg-info"))
    subprocess.run([sys.executable, "-m", "build", "-o", "dist", source], check=True)
    modules = {
        path.relative_to(source).as_posix() for path in source.glob("smpy_nonstationary/**/*.py")
    }
    modules |= {"smpy_nonstationary/py.typed", "smpy_nonstationary/studies/comparison/template.md"}
    configurations = {f"configurations/{path.name}" for path in source.glob("configurations/*.py")}
    assert len(configurations) > 5

    with tarfile.open(next(tmp_path.glob("dist/*.tar.gz"))) as sdist:
        names = {name.partition("/")[2] for name in sdist.getnames()}
    assert modules | configurations | {"LICENSE"} <= names
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        packaged = {name for name in wheel.namelist() if ".dist-info/" not in name}
    assert packaged == modules | {f"smpy_nonstationary/{name}" for name in configurations}
