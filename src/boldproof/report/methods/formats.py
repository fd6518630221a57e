"""The methods text as Markdown, and as LaTeX with BibTeX. Users' names stay text in each."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from boldproof.files import write_whole
from boldproof.report.methods import Methods
from boldproof.report.methods.references import Reference

NOTICE = "boldproof writes this file anew with each report, so edit a copy."
MARKDOWN_SIGNS = re.compile(r"[\\`*_\[\]<>&#|~$@^]")
LATEX_SIGNS = str.maketrans(
    {sign: rf"\{sign}" for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "`": r"\textasciigrave{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "−": "$-$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "√": r"$\surd$",
    }
    | {
        letter: f"$\\{unicodedata.name(letter).split()[-1].lower().replace('lamda', 'lambda')}$"
        for letter in "αβγδεζηθικλμνξπρστυφχψω"
    }
)
LATEX = r"""% {notice}
% Names in other scripts than the Latin one need XeLaTeX or LuaLaTeX, and a font that has them.
\documentclass{{article}}
\usepackage[T1]{{fontenc}}
\usepackage[round]{{natbib}}
\begin{{document}}
\section*{{Methods}}

{body}

\bibliographystyle{{plainnat}}
\bibliography{{references}}
\end{{document}}
"""


def save_methods(methods: Methods, folder: Path, hide_folders: Callable[[str], str]) -> None:
    files = {
        "methods.md": as_markdown,
        "methods.tex": as_latex,
        "references.bib": as_bibtex,
    }
    shown = {
        hide_folders(heading): hide_folders(text) for heading, text in methods.paragraphs.items()
    }
    for name, write in files.items():
        write_whole(folder / name, write(Methods(shown, methods.references)))


def as_markdown(methods: Methods) -> str:
    parts = [f"<!-- {NOTICE} -->", "# Methods"]
    for heading, text in methods.paragraphs.items():
        parts += [f"## {_markdown(heading)}", _markdown(text)]
    parts += ["## References", *(_markdown(str(work)) for work in methods.references)]
    return "\n\n".join(parts) + "\n"


def as_latex(methods: Methods) -> str:
    def cited(text: str) -> str:
        text = _latex(text)
        for work in methods.references:
            text = text.replace(_latex(work.citation), rf"\citealp{{{_key(work)}}}")
        return text

    parts = (
        f"\\subsection*{{{_latex(heading)}}}\n{cited(text)}"
        for heading, text in methods.paragraphs.items()
    )
    return LATEX.format(notice=NOTICE, body="\n\n".join(parts))


def as_bibtex(methods: Methods) -> str:
    return "\n".join(map(_entry, methods.references))


def _entry(work: Reference) -> str:
    fields = {
        "author": " and ".join(_author(*person) for person in work.people),
        "title": f"{{{_latex(work.title)}}}",  # The second braces keep its capitals.
        "year": str(work.year),
        "journal" if work.volume else "howpublished": _latex(work.source),
        "volume": work.volume,
        "pages": work.pages.replace("–", "--"),
    }
    lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
    return f"@{'article' if work.volume else 'misc'}{{{_key(work)},\n{lines}}}\n"


def _author(surname: str, initials: str) -> str:
    """`Haynes, J.-D.`, or a group's name in braces."""
    dotted = re.sub(r"(\w)(?=\w)", r"\1. ", initials).replace("-", ".-")
    return f"{surname}, {dotted}." if initials else f"{{{surname}}}"


def _key(work: Reference) -> str:
    plain = unicodedata.normalize("NFKD", f"{work.people[0][0]}{work.year}")
    return re.sub(r"[^a-z0-9]", "", plain.lower())


def _markdown(text: str) -> str:
    return MARKDOWN_SIGNS.sub(r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    """Doubled dashes, quotes and commas are parted, or TeX would join them into one sign."""
    return re.sub(r"([-',])(?=\1)", r"\1{}", " ".join(text.split()).translate(LATEX_SIGNS))
