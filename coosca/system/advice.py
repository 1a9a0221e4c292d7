"""Finds the slips of newcomers to Amaranth and cocotb that Python lets pass in silence."""

import ast
from collections.abc import Iterator, Mapping, Sequence

MOST_ADVICE = 10
_BLOCKS = {"If", "Elif", "Else", "Switch", "Case", "Default", "FSM", "State"}
_STATEMENTS = {"Print", "Assert", "Assume", "Cover"}
_TRIGGERS = {"Timer", "RisingEdge", "FallingEdge", "Edge", "ClockCycles", "ReadOnly", "ReadWrite"}
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_LONGEST_QUOTE = 50

_Found = Iterator[tuple[ast.stmt, str]]


def advice_on(sources: Mapping[str, bytes]) -> list[str]:
    """A line for each slip in these files of Python, such as "alu.py:12: ..."."""
    lines = []
    for name, source in sources.items():
        try:
            tree = ast.parse(source)
        except (SyntaxError, ValueError):
            continue  # Running the file reports that.
        found = sorted(_slips(tree), key=lambda each: each[0].lineno)
        lines += [f"{name}:{statement.lineno}: {text}" for statement, text in found]
    return list(dict.fromkeys(lines))[:MOST_ADVICE]


def advice_on_error(error: BaseException) -> str:
    """What to write instead, if the exception comes from one of the usual slips, and else ""."""
    text = str(error)
    if isinstance(error, TypeError) and "Amaranth value to Python boolean" in text:
        return (
            "Python's `if`, `and`, `or`, `not`, `min` and `max` choose once, while the hardware is "
            "built, when a signal has no value yet. To choose in every cycle, write "
            "`with m.If(condition):` or `Mux(condition, a, b)`, and join conditions with "
            "`&`, `|` and `~`."
        )
    if isinstance(error, SyntaxError) and (block := _block_without_with(error.text or "")):
        return f"A block of hardware begins with `with`: write `with {block}`."
    if isinstance(error, TypeError) and "does not support the context manager" in text:
        is_method = text.startswith(("'method'", "'function'"))
        return "Add the brackets, as in `with m.Else():`." if is_method else ""
    if "'coroutine'" in text or "<coroutine object" in text:
        return "A call of an `async` function needs `await` before it, or it gives no value."
    return ""


def _block_without_with(line: str) -> str:
    return line.strip() if line.strip().startswith(tuple(f"m.{b}(" for b in _BLOCKS)) else ""


def _slips(tree: ast.Module) -> _Found:
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr):
            yield from _unused_value(node)
        elif isinstance(node, ast.ClassDef):
            yield from _replaced_ports(node)
        elif isinstance(node, _FUNCTIONS):
            yield from _replaced_signals(node)


def _unused_value(statement: ast.Expr) -> _Found:
    value = statement.value
    name, text = _called(value), _quote(value)
    if name == "eq" and isinstance(value, ast.Call) and len(value.args) == 1:
        mend = f"Write `m.d.comb += {text}`, or use `m.d.sync` for a register."
        yield statement, f"An `.eq` does nothing until it is added to the module. {mend}"
    elif name in _STATEMENTS:
        yield statement, f"This `{name}` does nothing by itself. Write `m.d.sync += {text}`."
    elif name in _BLOCKS:
        mend = f"Write `with {text}:`, and indent the lines that depend on it."
        yield statement, f"This `{name}` does nothing without `with`. {mend}"
    elif name in _TRIGGERS:
        yield statement, f"This `{name}` lets no time pass. Write `await {text}`."
    elif isinstance(value, ast.Compare) and isinstance(value.ops[0], ast.Eq | ast.LtE):
        mend = _drive(value.left, value.comparators[0])
        yield statement, f"`{text}` only compares, and the answer is not used. {mend}"


def _replaced_signals(function: ast.FunctionDef | ast.AsyncFunctionDef) -> _Found:
    """`x = x + 1` is a fair way to build a longer expression, so that is left alone."""
    made: dict[str, tuple[int, Sequence[ast.With]]] = {}
    used = set[str]()
    for statement, blocks in _in_order(function.body, ()):
        target = _target(statement)
        if not isinstance(statement, ast.Assign | ast.AugAssign) or not target:
            used |= _names_in(statement)
            continue
        name, value = ast.unparse(target), statement.value
        used |= _names_in(value)
        if _makes_signal(value):
            made[name] = statement.lineno, blocks
            used.discard(name)
        elif name in made:
            line, outer = made[name]
            is_conditional = len(blocks) > len(outer) and blocks[: len(outer)] == outer
            is_unused = name not in used and isinstance(statement, ast.Assign)
            if is_conditional or is_unused:
                yield statement, _replacing(statement, target, f"the signal of line {line}")
            if not is_conditional:
                del made[name]


def _replaced_ports(component: ast.ClassDef) -> _Found:
    members = [each for each in component.body if isinstance(each, ast.AnnAssign)]
    outputs = {f"self.{ast.unparse(m.target)}" for m in members if _called(m.annotation) == "Out"}
    for method in component.body:
        if isinstance(method, _FUNCTIONS) and method.name == "elaborate":
            for statement, _ in _in_order(method.body, ()):
                if (target := _target(statement)) and ast.unparse(target) in outputs:
                    assert isinstance(statement, ast.Assign | ast.AugAssign)
                    yield statement, _replacing(statement, target, "the output")


def _replacing(statement: ast.Assign | ast.AugAssign, target: ast.expr, signal: str) -> str:
    value = statement.value
    if isinstance(statement, ast.AugAssign):
        value = ast.BinOp(target, statement.op, value)
    return (
        f"This only makes `{_quote(target)}` Python's name for something else, whatever the "
        f"conditions round it, and does not drive {signal}. {_drive(target, value)}"
    )


def _drive(target: ast.expr, value: ast.expr) -> str:
    line = f"{_quote(target)}.eq({_quote(value)})"
    return f"To drive a signal, write `m.d.comb += {line}`, or use `m.d.sync` for a register."


def _in_order(
    body: Sequence[ast.stmt], blocks: tuple[ast.With, ...]
) -> Iterator[tuple[ast.stmt, tuple[ast.With, ...]]]:
    """Each statement, with the blocks of hardware that it stands in."""
    for statement in body:
        yield statement, blocks
        if isinstance(statement, ast.With):
            is_block = any(_called(item.context_expr) in _BLOCKS for item in statement.items)
            yield from _in_order(statement.body, (*blocks, statement) if is_block else blocks)
        elif isinstance(statement, ast.For | ast.While | ast.If):
            yield from _in_order([*statement.body, *statement.orelse], blocks)


def _target(statement: ast.stmt) -> ast.expr | None:
    if isinstance(statement, ast.Assign) and len(statement.targets) == 1:
        return statement.targets[0]
    return statement.target if isinstance(statement, ast.AugAssign) else None


def _names_in(node: ast.AST) -> set[str]:
    return {ast.unparse(n) for n in ast.walk(node) if isinstance(n, ast.Name | ast.Attribute)}


def _makes_signal(value: ast.expr) -> bool:
    return isinstance(value, ast.Call) and ast.unparse(value.func) in ("Signal", "Signal.like")


def _called(value: ast.expr) -> str:
    """The last word of the function's name, if `value` is a call."""
    function = value.func if isinstance(value, ast.Call) else None
    return getattr(function, "attr", None) or getattr(function, "id", "")


def _quote(value: ast.expr) -> str:
    text = ast.unparse(value)
    if len(text) <= _LONGEST_QUOTE:
        return text
    return f"{_quote(value.func)}(...)" if isinstance(value, ast.Call) else "..."
