"""Any text as ASCII that pdflatex compiles with no package.

A formula is kept only if it is made of what is listed here, so a label can neither break a
document nor run a command in it.
"""

import re
import unicodedata

from matplotlib.mathtext import MathTextParser

from .text import mathtext

_SIGNS = dict(zip(
    "αβγδεϵζηθϑικλμνξπρσςτυφϕχψωΓΔΘΛΞΠΣΥΦΨΩ×±·≤≥≠≈∞√→←∈ℓ÷⌊⌋⌈⌉\\~",
    """alpha beta gamma delta varepsilon epsilon zeta eta theta vartheta iota kappa lambda mu nu xi
    pi rho sigma varsigma tau upsilon varphi phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma
    Upsilon Phi Psi Omega times pm cdot leq geq neq approx infty surd to leftarrow in ell div lfloor
    rfloor lceil rceil backslash sim""".split(),  # noqa: SIM905
    strict=True,
))  # fmt: skip
_ESCAPES = {sign: f"$\\{name}$" for sign, name in _SIGNS.items()} | {
    "&": r"\&", "%": r"\%", "_": r"\_", "#": r"\#", "$": r"\$", "{": r"$\{$", "}": r"$\}$",
    "<": "$<$", ">": "$>$", "|": "$|$", "−": "$-$", "°": r"$^\circ$", "^": r"\^{}", "`": "{`}",
    '"': "{''}", "‘": "{`}", "’": "{'}", "“": "{``}", "”": "{''}", "–": r"\textendash{}",
    "—": r"\textemdash{}", "ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}", "œ": r"\oe{}",
    "Œ": r"\OE{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}", "ı": r"\i{}",
    "£": r"\pounds{}", "€": r"\texteuro{}",
}  # fmt: skip
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327",
                    "`'^~=u.\"rHvc", strict=True))  # fmt: skip
_SCRIPTS = {"<sub>": r"\textsubscript", "<super>": r"\textsuperscript"}
# Matplotlib checks a formula's grammar. This admits only the words that TeX reads the same way.
_PLAIN_LATEX = re.compile(
    rf"""( [A-Za-z0-9\ +\-=*/.,:;!?()\[\]<>|{{}}] | \\[,;!\ {{}}|%\#_]
         | \\({"|".join(_SIGNS.values())}|le|ge|star|ast|dagger|prime|circ|dots) (?![A-Za-z])
         | \\(log|ln|exp|min|max|sum) (?![A-Za-z])
         | \\(frac|sqrt|hat|bar|tilde|overline|math(rm|bf|it|sf|tt|cal)) (?=\{{)
         | [_^] (?=[A-Za-z0-9+\-*{{] | \\math)
         )*""",
    re.VERBOSE,
)


def _character(character: str) -> str:
    if character in _ESCAPES:
        return _ESCAPES[character]
    if " " <= character <= "~":
        return character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and all(mark in _ACCENTS for mark in marks):
        base = r"\i" if base == "i" else base
        for mark in marks:
            base = f"\\{_ACCENTS[mark]}{{{base}}}"
        return base
    if (simpler := unicodedata.normalize("NFKC", character)) != character:
        script = _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0], "")
        return f"{script}{{{escaped(simpler)}}}"
    return f"{{[U+{ord(character):04X}]}}"


def escaped(text: str) -> str:
    r"""Text as it is written. A character that TeX's fonts lack becomes its code point.

    >>> print(escaped("τ₀ & 5% café 中"))
    $\tau$\textsubscript{0} \& 5\% caf\'{e} {[U+4E2D]}
    """
    spelt = "".join(map(_character, re.sub(r"\s+", " ", unicodedata.normalize("NFC", text))))
    return re.sub("-(?=-)", "-{}", spelt)  # or TeX would join them into a dash


def is_mathtext(text: str) -> bool:
    """Whether matplotlib can draw the formulas in it."""
    try:
        MathTextParser("path").parse(text.replace("\n", " "))
    except (ValueError, RecursionError):
        return False
    return True


def _formula(source: str) -> str:
    formula = re.sub(r"\\(text|operatorname)\b", r"\\mathrm", source)  # these need a package
    formula = re.sub(r"([_^]) *(\\[A-Za-z]++)(?!\{)", r"\1{\2}", formula)  # x_\max needs braces
    if _PLAIN_LATEX.fullmatch(formula) and is_mathtext(f"${formula}$"):
        return f"${formula}$"
    return escaped(f"${source}$")


def with_formulas(label: str) -> str:
    r"""A label whose formulas stay formulas. One that might not compile is set as it is written.

    >>> print(with_formulas(r"UCB($\alpha_0=1$) $\oops$"))
    UCB($\alpha_0=1$) \$$\backslash$oops\$
    """
    pieces = re.split(r"(?<!\\)\$([^$]*[^$\\])\$", mathtext(label))
    return "".join(
        _formula(piece) if place % 2 else escaped(piece.replace(r"\$", "$"))
        for place, piece in enumerate(pieces)
    )
