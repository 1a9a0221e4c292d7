"""The text of generated files, each of which says at its start that coosca wrote it."""

import re
from pathlib import Path

from coosca.export.page import GENERATED
from coosca.tools import Kind

OURS = Kind("a file that coosca wrote", rb"(CAPI=2:\r?\n)?\S+ " + re.escape(GENERATED.encode()))
_COMMENTS = {
    **dict.fromkeys((".py", ".sdc", ".core", ".yaml", ".txt"), "# {}"),
    **dict.fromkeys((".v", ".hex"), "// {}"),
}
_TEMPLATES = Path(__file__).parent / "templates"


def marked(suffix: str, text: str) -> str:
    """`text` under the mark, in a comment of the language that `suffix` stands for."""
    return f"{_COMMENTS.get(suffix, '/* {} */').format(GENERATED)}\n{text}"


def from_template(file: str, **values: object) -> str:
    """The template `file`, with each `{{name}}` filled in."""
    text = (_TEMPLATES / file).read_text(encoding="utf-8")
    text = re.sub(r"\{\{(\w+)\}\}", lambda found: str(values[found[1]]), text)
    return marked(Path(file.removesuffix(".in")).suffix, text)
