"""For the generated RV64 suite: the cases of each floating-point instruction, and their code.

A case has two doublewords of the signature: for its result, and for fcsr.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from random import Random

from coosca.isa import Instruction, floating, syntax
from coosca.isa.floating import Rounding
from coosca.verify.compliance.cases import BOUNDARIES
from coosca.verify.compliance.forms import ALL, NONZERO, SHORT, SP, edges
from coosca.verify.random.float_values import Format, bit_pattern, formats_of

_EDGE_CASES = 500
_WORD = re.compile(r"\w+")
TURN_ON = "li x5, 1 << 13\ncsrs mstatus, x5"
Registers = dict[str, int]


@dataclass(frozen=True)
class FloatForm:
    name: str
    instruction: Instruction
    """For a compressed form, the one that it stands for."""

    @property
    def letters(self) -> str:
        """The extensions that it needs. The last one names its folder."""
        return "FD" if self.instruction in floating.DOUBLE else "F"

    @property
    def is_compressed(self) -> bool:
        return self.name.startswith("c.")

    @property
    def places(self) -> dict[str, range | tuple[int, ...]]:
        """The registers that each operand may be."""
        names = filter(syntax.is_register, syntax.words(self.instruction.syntax))
        places: dict[str, range | tuple[int, ...]] = dict.fromkeys(names, ALL)
        if self.name.endswith("sp"):
            return places | {"rs1": SP}
        if self.is_compressed:
            return dict.fromkeys(places, SHORT)
        return places | {"rs1": NONZERO} if self.offsets else places

    @property
    def offsets(self) -> list[int]:
        if self.is_compressed:
            return list(range(0, 512 if self.name.endswith("sp") else 256, 8))
        return edges(12, signed=True) if "imm" in self.instruction.syntax else []


def float_forms() -> Iterator[FloatForm]:
    yield from (FloatForm(each.name, each) for each in (*floating.SINGLE, *floating.DOUBLE))
    for instruction in (floating.FLD, floating.FSD):
        yield from (FloatForm(f"c.{instruction.name}{sp}", instruction) for sp in ("", "sp"))


def register_choices(form: FloatForm, random: Random) -> Iterator[Registers]:
    """Every register in every place, every way for them to be the same, and then any."""
    places = form.places

    def anything() -> Registers:
        return {name: random.choice(allowed) for name, allowed in places.items()}

    for name, allowed in places.items():
        yield from (anything() | {name: register} for register in allowed)
    floats = [name for name in places if syntax.bank_of(name) == floating.BANK]
    for count in range(2, len(floats) + 1):
        for same in combinations(floats, count):
            yield from (anything() | dict.fromkeys(same, register) for register in ALL[::8])
    yield from (anything() for _ in form.offsets or range(_EDGE_CASES))


def float_cases(form: FloatForm) -> list[list[str]]:
    """The lines of each case."""
    random = Random(form.name)
    choices = list(register_choices(form, random))
    return [_case(form, registers, number, random) for number, registers in enumerate(choices)]


def _case(form: FloatForm, registers: Registers, number: int, random: Random) -> list[str]:
    instruction, slot = form.instruction, f"signature + {16 * number}"
    result_format, operand_format = formats_of(instruction)
    taken = [registers.get(name) for name in ("rd", "rs1")]
    spare, address = [f"x{n}" for n in range(5, 9) if n not in taken][:2]
    words = {name: f"{syntax.bank_of(name)}{n}" for name, n in registers.items()}

    def save(store: str, register: str, offset: int) -> list[str]:
        return [f"lla {address}, {slot}", f"{store} {register}, {offset}({address})"]

    # The flags that are set beforehand must stay set.
    mode, flags = random.randrange(Rounding.RMM + 1), random.choice([0, 0, random.getrandbits(5)])
    lines = [f"li {spare}, {mode << 5 | flags:#x}", f"fscsr {spare}"]
    values = operand_format.operands(random)
    floats = [name for name in instruction.sources if name != "rs1"]
    for name, value in zip(floats, values, strict=False):
        lines += [
            f"li {spare}, {value:#x}",
            f"fmv.{_size(operand_format)}.x {words[name]}, {spare}",
        ]
    if offsets := form.offsets:
        words["imm"] = str(offsets[number % len(offsets)])
        lines += [f"li {spare}, {values[1]:#x}", *save("sd", spare, 0)]
        lines.append(f"lla {words['rs1']}, {slot} + {-int(words['imm'])}")
    elif "rs1" in words:
        whole = random.choice([*BOUNDARIES, *(bit_pattern(random, 64) for _ in BOUNDARIES)])
        lines.append(f"li {words['rs1']}, {whole:#x}")

    # Assemblers take no rounding mode for a conversion that is always exact.
    operands = instruction.syntax.removesuffix(", rm" if instruction in floating.EXACT else "")
    words["rm"] = random.choice([*Rounding, Rounding.DYN]).name.lower()
    text = f"{form.name} {_WORD.sub(lambda word: words[word[0]], operands)}"
    lines.append(f".option rvc; {text}; .option norvc" if form.is_compressed else text)
    if "rd" in words:
        lines += save("sd", words["rd"], 0)
    elif "frd" in words:  # A load's slot holds what it loads, so that is first wiped.
        lines += save("sd", "x0", 0) + save(f"fs{_size(result_format)}", words["frd"], 0)
    return [*lines, f"frcsr {spare}", *save("sd", spare, 8)]


def _size(form: Format) -> str:
    return "w" if form.width == 32 else "d"
