"""The methods that the host calls on any environment. Its stationary bounds are NaN here."""

import math

from ..host.classes import MAB
from ..utils.text import literal


class NonstationaryMAB(MAB):
    """The host's `MAB.__init__` prints and assumes fixed means, so it is not called."""

    name: str
    isChangingAtEachRepetition = isDynamic = isMarkovian = False
    _sparsity = None
    #: The oracle's name if it is not optimal. Every table and figure of regret must show it.
    _regret_against: str | None = None

    def lowerbound(self) -> float:
        """Stand in for SMPyBandits' lower bound and complexity, which are for stationary arms.

        `lowerbound` and `hoifactor` are the same method.

        Returns
        -------
        float
            NaN.
        """
        return math.nan

    hoifactor = lowerbound

    def lowerbound_sparse(self, sparsity: int | None = None) -> float:
        """Stand in for SMPyBandits' sparse lower bound, which is for stationary arms.

        Parameters
        ----------
        sparsity : int, optional
            The number of arms with a positive mean.

        Returns
        -------
        float
            NaN.
        """
        return math.nan

    def lowerbound_multiplayers(self, nbPlayers: int = 1) -> tuple[float, float, float]:
        """Stand in for SMPyBandits' bounds for several players, which are for stationary arms.

        Parameters
        ----------
        nbPlayers : int, default 1
            The number of players.

        Returns
        -------
        tuple of three floats
            All NaN.
        """
        return math.nan, math.nan, math.nan

    def str_sparsity(self) -> str:
        """The note on sparsity in the titles of SMPyBandits' figures.

        Returns
        -------
        str
            An empty string, since these arms have no sparsity.
        """
        return ""

    def reprarms(
        self, nbPlayers: int | None = None, openTag: str = "", endTag: str = "", latex: bool = True
    ) -> str:
        """Describe the arms in the titles of SMPyBandits' figures.

        Parameters
        ----------
        nbPlayers : int, optional
            With this, SMPyBandits asks for the best arms to be marked. No arm stays best here, so
            none is.
        openTag, endTag : str, optional
            The marks that it would put around them.
        latex : bool, default True
            Escape the name, so that matplotlib draws it as it is.

        Returns
        -------
        str
            The environment's name, and its oracle's if that is not optimal.
        """
        note = f" (regret against the {self._regret_against})" if self._regret_against else ""
        return (literal(self.name) if latex else self.name) + note
