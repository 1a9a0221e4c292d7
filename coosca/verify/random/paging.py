"""Page tables and PMP entries. Only those for the arena are ever hostile.

There are two address spaces. Each maps, from the start of RAM and again at the top of the
addresses: 2 MiB as the supervisor sees it, 2 MiB with the body for user mode, and 2 MiB through a
random entry. The next gigapage is random too.
"""

from coosca.verify.random.choices import Choices
from coosca.verify.random.layout import BODY_PAGES, GIGAPAGE, PAGE

V, R, W, X, U, G, A, D = (1 << place for place in range(8))
SPACES = (0, 1)
"""Space 0 gives most of the arena to user mode, and space 1 to the supervisor."""
_USER_TABLE = 7
_PMP_TOR, _PMP_NA4, _PMP_NAPOT, _PMP_LOCK = 0x08, 0x10, 0x18, 0x80


def _tables(space: int) -> tuple[int, int, int]:
    """The pages of the root, middle and leaf tables."""
    return 1 + 3 * space, 2 + 3 * space, 3 + 3 * space


def satp(c: Choices, space: int) -> int:
    asid = space if c.hart.asid_bits else 0
    return 8 << 60 | asid << 44 | c.layout.address(_tables(space)[0]) // PAGE


def _entry(address: int, flags: int) -> int:
    return address >> 2 | flags


def _leaf(c: Choices, address: int, space: int) -> int:
    flags = V | R | W | X | A | D | (U if c.chance(0.1 if space else 0.95) else 0) | c.bits(2) << 8
    if c.chance(0.5 if c.hart.updates_accessed_dirty else c.fault_rate):
        flags &= ~c.pick((A, D, A | D))
    if c.chance(3 * c.fault_rate):
        flags &= ~c.pick((V, R, W, W, X, X, R | W, W | X))
    if c.chance(c.fault_rate):
        flags |= 1 << c.random.randrange(54, 64)
    elif c.chance(c.fault_rate):
        address += c.pick((-GIGAPAGE, 1 << 32, 1 << 55))
    if c.portable and not flags & A:
        flags &= ~X  # A core may set A for a fetch that it throws away, and Spike never does.
    return _entry(address, flags)


def _arena_entry(c: Choices, space: int) -> int:
    return _leaf(c, c.layout.address(c.pick(c.pages)), space)


def _superpage_entry(c: Choices, space: int) -> int:
    misalignment = PAGE << c.bits(3) if c.chance(2 * c.fault_rate) else 0
    return _leaf(c, c.layout.base + misalignment, space)


def _middle_entry(c: Choices, space: int) -> int:
    if c.chance(0.5):
        return _superpage_entry(c, space)
    table = c.layout.address(c.layout.spare_table)
    if c.chance(2 * c.fault_rate):
        return c.pick((_entry(table, V | c.pick((U, A, D, W, 1 << 54))), _entry(GIGAPAGE, V)))
    return _entry(table, V)


def page_tables(c: Choices) -> dict[str, tuple[int, str]]:
    """The tables that the program starts with, as supports."""
    layout, supports = c.layout, {}

    def place(name: str, page: int, index: int, text: str) -> None:
        supports[name] = (page * PAGE + 8 * index, f"// {name}\n{text}")

    def words(*entries: int) -> str:
        return f".8byte {', '.join(map(hex, entries))}"

    def table(page: int) -> int:
        return _entry(layout.address(page), V)

    def body(flags: int) -> str:
        first = _entry(layout.address(layout.body_page), flags)
        return f".set pte, {first:#x}\n.rept {BODY_PAGES}\n.8byte pte\n.set pte, pte + 0x400\n.endr"

    def arena(space: int) -> str:
        return words(*(_arena_entry(c, space) for _ in range(layout.arena_pages + 1)))

    code = V | R | W | X | A | D | G
    for space in SPACES:
        root, middle, leaf = _tables(space)
        devices = _entry(0, V | R | W | A | D | (0 if space else U))
        roots = words(devices, 0, table(middle), _superpage_entry(c, space))
        middles = words(table(leaf), table(_USER_TABLE), _middle_entry(c, space))
        place(f"space {space}: root table", root, 0, roots)
        place(f"space {space}: the top of the addresses", root, 510, words(table(middle)))
        place(f"space {space}: middle table", middle, 0, middles)
        place(f"space {space}: handlers' page", leaf, 0, words(_entry(layout.base, code)))
        place(f"space {space}: arena's pages", leaf, layout.arena_page, arena(space))
        place(f"space {space}: body's pages", leaf, layout.body_page, body(code))
    place("body's pages for user mode", _USER_TABLE, layout.body_page, body(code | U))
    place("spare table", layout.spare_table, layout.arena_page, arena(0))
    return supports


def remap(c: Choices) -> str:
    """In machine mode: replaces an entry, having read it for its A and D bits."""
    space = c.pick(SPACES)
    root, middle, leaf = _tables(space)
    near = c.pick(c.pages) + c.bits(1)
    page, index, make = c.pick(
        [(leaf, near, _arena_entry)] * 5
        + [(c.layout.spare_table, near, _arena_entry)]
        + [(middle, 2, _middle_entry), (root, 3, _superpage_entry)]
    )
    address = c.scratch()
    entry = c.scratch(address)
    return (
        f"li {address}, {c.layout.address(page) + 8 * index:#x}\nld {entry}, 0({address})\n"
        f"li {entry}, {make(c, space):#x}\nsd {entry}, 0({address})\nsfence.vma"
    )


def switch_space(c: Choices) -> str:
    """In any mode. With ASIDs to tell the spaces apart, no fence is needed."""
    value = c.scratch()
    fence = "" if c.hart.asid_bits and c.chance(0.8) else "\nsfence.vma"
    return f"li {value}, {satp(c, c.pick(SPACES)):#x}\ncsrw satp, {value}{fence}"


def _pmp_config_csr(c: Choices, entry: int) -> tuple[str, int]:
    """The CSR that holds an entry's byte, and that byte's place."""
    in_each = c.xlen // 8
    return f"pmpcfg{entry // in_each * in_each // 4}", entry % in_each * 8


def _pmp_entries(c: Choices) -> range:
    """Those that may change. The one after them allows everything."""
    return range(min(c.hart.pmp_entries, 16) - 1)


def open_pmp(c: Choices) -> str:
    last, value = len(_pmp_entries(c)), c.counter
    csr, place = _pmp_config_csr(c, last)
    lines = [
        "csrw pmpcfg0, zero",
        f"li {value}, {c.layout.address(c.layout.arena_page) >> 2:#x}",
        *(f"csrw pmpaddr{entry}, {value}" for entry in _pmp_entries(c)),
        f"li {value}, 0x3fffffff\ncsrw pmpaddr{last}, {value}",
        f"li {value}, {(_PMP_NAPOT | 7) << place:#x}\ncsrw {csr}, {value}",
    ]
    return "\n".join(lines)


def protect(c: Choices) -> str:
    """In machine mode: moves one PMP entry, and changes what it allows."""
    entry, value = c.pick(_pmp_entries(c)), c.scratch()
    # Ending in three ones would let a NAPOT range grow past the arena.
    page = c.pick([page for page in c.layout.protectable if page % 8 != 7])
    address = c.layout.address(page) >> 2 | c.pick((0, 0x1FF, 0x3FF, c.bits(10)))
    # Entry 0 would reach down to address 0 as a TOR entry.
    matching = c.pick((0, _PMP_NAPOT, _PMP_NAPOT, _PMP_TOR if entry else 0))
    if c.hart.pmp_grain < PAGE and c.chance(0.7):
        # A few words where the program loads, stores or jumps, so that some accesses half match.
        page = c.pick([page for page in c.pages if page % 8 != 7] or [page])
        offset = c.pick((0, PAGE - 4)) if c.chance(0.2) else c.pick(c.offsets) + c.bits(4)
        address = c.layout.address(page) + offset >> 2 | c.pick((0, 0, 1, 3))
        matching = c.pick((_PMP_NA4, _PMP_NAPOT, _PMP_TOR if entry else _PMP_NA4))
    rights = c.pick((0, 1, 3, 4, 5)) if c.chance(6 * c.fault_rate) else 7
    config = matching | rights | (_PMP_LOCK if c.chance(0.01) else 0)
    csr, place = _pmp_config_csr(c, entry)
    lines = [
        f"li {value}, {address:#x}\ncsrw pmpaddr{entry}, {value}",
        f"li {value}, {0xFF << place:#x}\ncsrc {csr}, {value}",
        f"li {value}, {config << place:#x}\ncsrs {csr}, {value}",
    ]
    return "\n".join([*lines, *(["sfence.vma"] if c.hart.paging else [])])
