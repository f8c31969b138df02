"""The host's classes that we subclass or recognise."""

from SMPyBandits.Arms.Arm import Arm
from SMPyBandits.Environment import MAB, Evaluator
from SMPyBandits.Policies.BasePolicy import BasePolicy
from SMPyBandits.Policies.IndexPolicy import IndexPolicy

__all__ = ["MAB", "Arm", "BasePolicy", "Evaluator", "IndexPolicy"]
