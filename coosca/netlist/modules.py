"""Reads the modules in users' Verilog and SystemVerilog, with the slang compiler."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pyslang
from pyslang import ast, syntax

from coosca.errors import DesignError
from coosca.netlist.sources import Source, name_in_text
from coosca.netlist.syntax import module_with_parameters

LIST_EVERY_FILE = "List the file of every module in `sources`."
_TOP = "coosca_check"
_FLOWS = {ast.ArgumentDirection.In: "i", ast.ArgumentDirection.Out: "o"}
_MOST_ERRORS = 5
_STATIC = ast.VariableLifetime.Static
# slang keeps to the standard where Verilator and the vendors' tools are lenient.
_LENIENT = (
    ast.CompilationFlags.AllowUseBeforeDeclare
    | ast.CompilationFlags.AllowHierarchicalConst
    | ast.CompilationFlags.AllowMergingAnsiPorts
    | ast.CompilationFlags.AllowBareValParamAssignment
    | ast.CompilationFlags.AllowUnnamedGenerate
    | ast.CompilationFlags.RelaxEnumConversions
    | ast.CompilationFlags.RelaxStringConversions
)
# To slang these are only warnings.
_ALSO_ERRORS = (
    pyslang.Diags.DuplicateDefinition,
    pyslang.Diags.ParameterDoesNotExist,
    pyslang.Diags.PortDoesNotExist,
)


class ModulePort(NamedTuple):
    flow: str
    """As in an Instance's arguments: "i", "o" or "io"."""
    width: int | None
    """None for an interface or an unpacked array."""
    has_default: bool


@dataclass(frozen=True)
class ModuleHeader:
    place: str
    parameters: list[str]
    ports: dict[str, ModulePort]
    compilation: Any


class Modules:
    """Raises an error that names the file and line if the sources do not parse."""

    def __init__(self, sources: Sequence[Source], *, primitives: bool) -> None:
        self._flags = _LENIENT
        if primitives:
            self._flags |= ast.CompilationFlags.IgnoreUnknownModules
        self._paths = {name_in_text(file): file for each in sources for file in each.files}
        self._manager = pyslang.SourceManager()
        self._manager.setDisableLocalIncludes(True)  # What was found is in the text already.
        self._tree = self._parse("".join(source.text for source in sources))
        self._refuse(self._tree.diagnostics)
        compilation = self._compile()
        self.packages = [each.name for each in compilation.getPackages() if each.name != "std"]
        self.names: dict[str, str] = {}
        """Where each module is defined."""
        for each in compilation.getDefinitions():
            place = self._place(each.location)
            if each.name in self.names:
                raise DesignError(
                    f"{self.names[each.name]}: the sources have two modules called {each.name}. "
                    f"The other is at {place}. Rename one, or leave its file out."
                )
            self.names[each.name] = place

    def header(self, module: str, parameters: Mapping[str, Any]) -> ModuleHeader:
        """The module as it is with these parameters."""
        line = f"module {_TOP}; {module_with_parameters(module, parameters)} part(); endmodule"
        compilation = self._compile(self._parse(line))
        part = compilation.getRoot().topInstances[0].body.find("part")
        return ModuleHeader(
            self._place(part.definition.location, whole=False),
            [each.name for each in part.body.parameters if not each.isLocalParam],
            {port.name: _describe(port) for port in part.body.portList},
            compilation,
        )

    def check(self, header: ModuleHeader) -> None:
        """Refuses errors inside the module, and in those that it uses."""
        self._refuse(header.compilation.getAllDiagnostics())
        top = header.compilation.getRoot().topInstances[0]

        def check_call(node: Any) -> Any:
            if getattr(node, "isUninstantiated", False):
                return ast.VisitAction.Skip
            if isinstance(node, ast.CallExpression) and node.subroutineName.startswith("$readmem"):
                name = node.arguments[0].eval(ast.EvalContext(top))
                if not name or name.convertToStr().value:
                    raise DesignError(
                        f"{self._place(node.sourceRange.start)}: the file of {node.subroutineName} "
                        "cannot go with the design. Put it beside the Verilog, and write its name "
                        f'and first row in the call: {node.subroutineName}("rows.hex", rows, 0);'
                    )
            return ast.VisitAction.Advance

        top.visit(check_call)

    def refuse_initial_values(self, header: ModuleHeader) -> None:
        """A chip has none, and only the module's author can tell when to reset it."""

        def refuse(location: Any) -> None:
            raise DesignError(
                f"{self._place(location)}: this gives an initial value, and a chip has none. "
                "Give the value at reset, or make a table a `case` statement."
            )

        def in_initial_block(node: Any) -> None:
            if isinstance(node, ast.AssignmentExpression):
                refuse(node.sourceRange.start)

        def check(node: Any) -> Any:
            if getattr(node, "isUninstantiated", False) or isinstance(node, ast.SubroutineSymbol):
                return ast.VisitAction.Skip
            if isinstance(node, ast.ProceduralBlockSymbol):
                if node.procedureKind == ast.ProceduralBlockKind.Initial:
                    node.visit(in_initial_block)
            elif isinstance(node, ast.PortSymbol):
                if node.direction == ast.ArgumentDirection.Out and node.initializer:
                    refuse(node.location)
            elif isinstance(node, ast.VariableSymbol):
                is_constant = node.flags & ast.VariableFlags.Const
                if node.initializer and node.lifetime == _STATIC and not is_constant:
                    refuse(node.location)
            return ast.VisitAction.Advance

        header.compilation.getRoot().topInstances[0].visit(check)

    def _parse(self, text: str) -> Any:
        return syntax.SyntaxTree.fromBuffer(self._manager.assignText(text), self._manager)

    def _compile(self, *more: Any) -> Any:
        options = ast.CompilationOptions()
        options.flags, options.topModules = self._flags, {_TOP}
        options.defaultTimeScale = pyslang.TimeScale.fromString("1ns/1ns")
        compilation = ast.Compilation(pyslang.Bag([options]))
        for tree in (self._tree, *more):
            compilation.addSyntaxTree(tree)
        return compilation

    def _refuse(self, diagnostics: Any) -> None:
        engine = pyslang.DiagnosticEngine(self._manager)
        errors = [each for each in diagnostics if each.isError() or each.code in _ALSO_ERRORS]
        lines = [f"{self._place(e.location)}: {engine.formatMessage(e)}" for e in errors]
        if any(each.code == pyslang.Diags.UnknownModule for each in errors):
            lines[_MOST_ERRORS:] = [LIST_EVERY_FILE]
        if lines:
            raise DesignError("\n".join(lines[: _MOST_ERRORS + 1]))

    def _place(self, location: Any, *, whole: bool = True) -> str:
        name = self._manager.getFileName(location).rpartition("/")[2]
        file = self._paths.get(name, name) if whole else name
        return f"{file}:{self._manager.getLineNumber(location)}"


def _describe(port: Any) -> ModulePort:
    if not isinstance(port, ast.PortSymbol):
        return ModulePort("io", None, has_default=False)
    width = port.type.bitWidth if port.type.isIntegral else None
    return ModulePort(_FLOWS.get(port.direction, "io"), width, port.initializer is not None)
