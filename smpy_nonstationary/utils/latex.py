"""Any text as ASCII that pdflatex compiles with no package.

A formula is kept only if it is made of what is listed here, so a label can neither break a
document nor run a command in it.
"""

import collections
import re
import unicodedata

from .text import mathtext

_GREEK = dict(zip(
    "αβγδεϵζηθϑικλμνξπρσςτυφϕχψωΓΔΘΛΞΠΣΥΦΨΩ",
    """alpha beta gamma delta varepsilon epsilon zeta eta theta vartheta iota kappa lambda mu nu xi
    pi rho sigma varsigma tau upsilon varphi phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma
    Upsilon Phi Psi Omega""".split(),  # noqa: SIM905
    strict=True,
))  # fmt: skip
_MATH_NAMES = _GREEK | {
    "×": "times", "±": "pm", "·": "cdot", "≤": "leq", "≥": "geq", "≠": "neq", "≈": "approx",
    "∞": "infty", "√": "surd", "→": "to", "←": "leftarrow", "∈": "in", "∝": "propto", "ℓ": "ell",
    "÷": "div", "∑": "Sigma", "⌊": "lfloor", "⌋": "rfloor", "⌈": "lceil", "⌉": "rceil",
    "\\": "backslash", "~": "sim", "•": "bullet",
}  # fmt: skip
_MATH = {sign: f"\\{name}" for sign, name in _MATH_NAMES.items()} | {
    "<": "<", ">": ">", "|": "|", "−": "-", "°": r"{}^\circ", "{": r"\{", "}": r"\}", "⁄": "/",
}  # fmt: skip
_TEXT = {sign: f"\\{sign}" for sign in "&%_#$"} | {
    "^": r"\^{}", '"': r"\texttt{\symbol{34}}", "`": "{`}", "–": r"\textendash{}",
    "—": r"\textemdash{}", "§": r"\S{}",
    "‘": "{`}", "’": "{'}", "“": "{``}", "”": "{''}", "ß": r"\ss{}", "æ": r"\ae{}", "Æ": r"\AE{}",
    "œ": r"\oe{}", "Œ": r"\OE{}", "ø": r"\o{}", "Ø": r"\O{}", "ł": r"\l{}", "Ł": r"\L{}",
    "ı": r"\i{}", "£": r"\pounds{}", "€": r"\texteuro{}",
    **dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧο", "ABEZHIKMNOPTXo", strict=True)),
}  # fmt: skip
_ACCENTS = {
    "\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0304": "=", "\u0306": "u",
    "\u0307": ".", "\u0308": '"', "\u030a": "r", "\u030b": "H", "\u030c": "v", "\u0323": "d",
    "\u0327": "c",
}  # fmt: skip
_SCRIPTS = {"<sub>": r"\textsubscript", "<super>": r"\textsuperscript"}

_SYMBOLS = {
    *_MATH_NAMES.values(),
    *("log", "ln", "exp", "min", "max", "sin", "cos", "inf", "sup", "sum", "prod", "star", "ast"),
    *("le", "ge", "ne", "simeq", "ll", "gg", "dots", "ldots", "cdots", "rightarrow", "mapsto"),
    *(
        "circ",
        "dagger",
        "prime",
        "partial",
        "nabla",
        "quad",
        ",",
        ";",
        "!",
        " ",
        "{",
        "}",
        "|",
        "%",
        "#",
    ),
    *("_", "&"),
}
#: The commands that take one argument, and what stands for those that need a package.
_ONE_ARGUMENT = {
    name: name
    for name in ("mathrm", "mathbf", "mathit", "mathsf", "mathtt", "mathcal", "sqrt", "overline")
} | {"hat": "hat", "bar": "bar", "tilde": "tilde", "widehat": "widehat", "widetilde": "widetilde"}
_ONE_ARGUMENT |= {"mathbb": "mathbf", "operatorname": "mathrm", "text": "mathrm"}
_MOST_GROUPS = 40  # TeX's own limit on nesting is 255, and a command opens several

Tokens = collections.deque[str]


def _character(character: str) -> str:
    if character in _TEXT:
        return _TEXT[character]
    if character in _MATH:
        return f"${_MATH[character]}$"
    if " " <= character <= "~":
        return character
    base, *marks = list(unicodedata.normalize("NFD", character))
    if marks and base.isascii() and base.isalpha() and all(mark in _ACCENTS for mark in marks):
        base = r"\i" if base == "i" and marks != ["\u0323"] else base
        for mark in marks:
            base = f"\\{_ACCENTS[mark]}{{{base}}}"
        return base
    if (simpler := unicodedata.normalize("NFKC", character)) != character:
        spelt = "".join(map(_character, simpler))
        script = _SCRIPTS.get(unicodedata.decomposition(character).partition(" ")[0])
        return f"{script}{{{spelt}}}" if script else spelt
    return f"{{[U+{ord(character):04X}]}}"


def escaped(text: str) -> str:
    r"""Text as it is written. A character that TeX's fonts lack becomes its code point.

    >>> print(escaped("τ₀ & 5% café 中"))
    $\tau$\textsubscript{0} \& 5\% caf\'{e} {[U+4E2D]}
    """
    spelt = "".join(map(_character, unicodedata.normalize("NFC", re.sub(r"\s+", " ", text))))
    return re.sub("-(?=-)", "-{}", spelt)  # or TeX would join them into a dash


def _argument(tokens: Tokens) -> str:
    while tokens[0] == " ":
        tokens.popleft()
    is_group = tokens[0] == "{"
    atom = _atom(tokens)
    return atom if is_group else f"{{{atom}}}"


def _atom(tokens: Tokens) -> str:
    """Raises a LookupError at whatever is unknown or out of place."""
    token = tokens.popleft()
    if token == "{":
        return f"{{{_group(tokens)}}}"
    if re.fullmatch(r"[A-Za-z0-9 +\-=*/.,:;!?()\[\]<>|]", token):
        return token
    if token == "'":
        return r"{}^{\prime}"
    if len(token) == 1 and not token.isascii():
        return f"{{{_MATH[token]}}}"
    name = token[1:]
    if name in _SYMBOLS:
        return token + ("{}" if tokens and tokens[0].isalpha() and name.isalpha() else "")
    if name == "frac":
        return rf"\frac{_argument(tokens)}{_argument(tokens)}"
    if name in ("left", "right"):
        return "{}"
    if name == "sqrt" and tokens[0] == "[":
        raise LookupError(token)
    return f"\\{_ONE_ARGUMENT[name]}{_argument(tokens)}"


def _group(tokens: Tokens) -> str:
    """All up to the closing brace, which is consumed."""
    parts, scripts = [], set[str]()
    while (token := tokens[0]) != "}":
        if token in scripts or (token == "'" and scripts):
            raise LookupError(token)  # a double subscript or superscript
        if token in ("_", "^"):
            scripts.add(tokens.popleft())
            parts.append(token + _argument(tokens))
        else:
            scripts = scripts if token == " " else {"^"} if token == "'" else set()
            parts.append(_atom(tokens))
    tokens.popleft()
    return "".join(parts)


def _formula(source: str) -> str:
    tokens = Tokens(re.findall(r"\\[A-Za-z]+|\\?.", re.sub(r"\s+", " ", source)))
    tokens.append("}")
    if source.count("{") + source.count("\\") <= _MOST_GROUPS:
        try:
            formula = _group(tokens)
        except LookupError:
            pass
        else:
            if not tokens:
                return f"${formula}$"
    return escaped(f"${source}$")


def with_formulas(label: str) -> str:
    r"""A label whose formulas stay formulas. One that might not compile is set as it is written.

    >>> print(with_formulas(r"UCB($\alpha_0=1$) $\oops$"))
    UCB($\alpha_{0}=1$) \$$\backslash$oops\$
    """
    pieces = re.split(r"(?<!\\)\$([^$]*[^$\\])\$", mathtext(label))
    return "".join(
        _formula(piece) if place % 2 else escaped(piece.replace(r"\$", "$"))
        for place, piece in enumerate(pieces)
    )
