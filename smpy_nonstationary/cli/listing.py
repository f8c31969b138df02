"""The command `list`."""

import ast
import inspect
from argparse import Namespace

from .. import public
from ..policies.core.base import KernelPolicy
from ..studies.configuration_files import shipped
from ..studies.papers.reproduce import EXPERIMENTS


def print_list(options: Namespace) -> int:
    policies = {
        name: inspect.getdoc(value)
        for name, value in vars(public).items()
        if isinstance(value, type) and issubclass(value, KernelPolicy) and value.update
    }
    files = {name: ast.get_docstring(ast.parse(f.read_bytes())) for name, f in shipped().items()}
    experiments = {name: inspect.getdoc(function) for name, function in EXPERIMENTS.items()}
    groups = {
        f"Configurations to run or copy (in {next(iter(shipped().values())).parent})": files,
        "Policies": policies,
        "Experiments, for reproduce": experiments,
    }
    for title, described in groups.items():
        print(title)
        for name, text in described.items():
            print(f"  {name:<31}{str(text).splitlines()[0]}")
        print()
    return 0
