"""Asks about an instruction as it lies in memory, without waiting for it to be expanded."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from amaranth import Cat, Const, Mux, Value

from coosca.core.decode import logic
from coosca.isa import Hart, Instruction, syntax
from coosca.isa.compressed import Form, RegisterBits, forms_at
from coosca.pipeline import any_of

Question = Callable[[Instruction], bool]


class _Encoding(NamedTuple):
    pattern: logic.Pattern
    instruction: Instruction
    form: Form | None = None

    def register(self, name: str) -> RegisterBits | int:
        return getattr(self.form, name, 0) if self.form else RegisterBits(syntax.place_of(name), 5)


class Glance:
    """Small logic over every encoding of `instructions`, the compressed ones too. For an illegal
    word, only `is_one_of` gives an answer that means anything."""

    def __init__(self, instructions: Iterable[Instruction], hart: Hart) -> None:
        instructions = list(instructions)
        self._encodings = [
            *(_Encoding((each.mask_at(hart.xlen), each.match), each) for each in instructions),
            *(each for each in _compressed(hart) if each.instruction in instructions),
        ]

    def is_one_of(self, word: Value, instructions: Iterable[Instruction]) -> Value:
        wanted = set(instructions)
        ones = logic.merge(each.pattern for each in self._encodings if each.instruction in wanted)
        return logic.matches(word, logic.separate(ones, logic.without((0, 0), ones)))

    def holds(self, word: Value, question: Question) -> Value:
        return _tell(word, self._encodings, lambda each: question(each.instruction))

    def register(self, word: Value, name: str) -> Value:
        """The number of the register that the instruction's syntax calls `name`, if it has one."""
        users = [
            each
            for each in self._encodings
            if name in (*each.instruction.sources, *each.instruction.destinations)
        ]

        def if_at(place: RegisterBits | int) -> Value:
            is_there = _tell(word, users, lambda each: each.register(name) == place)
            return Mux(is_there, register_number(word, place), 0)

        return any_of(map(if_at, dict.fromkeys(each.register(name) for each in users)), 5)


def register_number(word: Value, place: RegisterBits | int) -> Value:
    if isinstance(place, int):
        return Const(place, 5)
    return Cat(word[place.bottom : place.bottom + place.width], Const(0b01, 2))[:5]


def _compressed(hart: Hart) -> Iterator[_Encoding]:
    """The first form that matches counts, so each loses what stands before it."""
    earlier: list[logic.Pattern] = []
    for form in forms_at(hart.xlen, hart.extensions):
        pattern = logic.pattern_of(form.pattern)
        if form.expansion:
            yield from (_Encoding(p, form.expansion, form) for p in logic.without(pattern, earlier))
        earlier.append(pattern)


def _tell(word: Value, encodings: list[_Encoding], test: Callable[[_Encoding], bool]) -> Value:
    ones = [each.pattern for each in encodings if test(each)]
    zeros = [each.pattern for each in encodings if not test(each)]
    return logic.matches(word, logic.separate(ones, zeros))
