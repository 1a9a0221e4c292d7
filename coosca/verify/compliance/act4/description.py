"""A design in the terms of the RISC-V Unified Database, and of the Sail model's configuration.

The choices are those that docs/privileged.md lists.
"""

from typing import Any

from coosca.isa import Hart
from coosca.system import Platform

_VERSIONS = {"i": "2.1", "a": "2.1", "f": "2.2", "d": "2.2"}
_VERSIONS |= dict.fromkeys(("m", "c", "zicsr", "zifencei", "zicntr", "zihpm"), "2.0")
_VERSIONS |= dict.fromkeys(("sm", "s"), "1.12")
_PARTS = {"m": ["zmmul"], "a": ["zaamo", "zalrsc"], "c": ["zca"], "zicntr": ["zihpm"]}
_DELEGATED_EXCEPTIONS, _DELEGATED_INTERRUPTS, _EVERY_COUNTER = 0xB3FF, 0x222, 0xFFFF_FFFF
_PMP_ADDRESSES, _PAGE_BITS, _PHYSICAL_BITS = 64, 12, 32
_ACCESSES = ("LOAD", "STORE_AMO", "INSTRUCTION")


def extensions(hart: Hart) -> list[str]:
    """In the database's spelling, with the modes and the parts that it counts as extensions."""
    names = {name for name in hart.extensions if not name.startswith("x")}
    names |= {part for name in hart.extensions for part in _PARTS.get(name, ())}
    if "c" in names:
        names |= {"zcd"} if "d" in names else set()
        names |= {"zcf"} if "f" in names and hart.xlen == 32 else set()
    names |= {"sm", *hart.modes[1:]}
    if "s" in hart.modes:
        names.add("svbare")
    if hart.paging:
        # Hardware that always sets A and D has neither extension: Svadu needs menvcfg.ADUE.
        names |= {hart.paging, *([] if hart.updates_accessed_dirty else ["svade"])}
    return sorted(name.capitalize() for name in names)


def unified_database(name: str, platform: Platform) -> dict[str, Any]:
    hart = platform.hart
    parameters = _machine(platform) | _counters(platform) | _lower_modes(platform)
    if "a" in hart.extensions:
        parameters |= {
            "MISALIGNED_AMO": False,
            "LRSC_RESERVATION_STRATEGY": "custom",  # one aligned word of xlen bits
            "LRSC_FAIL_ON_VA_SYNONYM": False,
            "LRSC_FAIL_ON_NON_EXACT_LRSC": False,
            "LRSC_MISALIGNED_BEHAVIOR": "always raise misaligned exception",
        }
    if hart.flen:
        parameters["MSTATUS_FS_LEGAL_VALUES"] = (0, 1, 2, 3)
        parameters["HW_MSTATUS_FS_DIRTY_UPDATE"] = "precise"
    if "zicbom" in hart.extensions:
        parameters["CACHE_BLOCK_SIZE"] = hart.cache_block_bytes
        parameters["FORCE_UPGRADE_CBO_INVAL_TO_FLUSH"] = True
    return {
        "$schema": "config_schema.json#",
        "kind": "architecture configuration",
        "type": "fully configured",
        "name": name,
        "description": f"{hart.isa}, as coosca builds it",
        "implemented_extensions": [
            {"name": each, "version": f"= {_VERSIONS.get(each.lower(), '1.0')}.0"}
            for each in extensions(hart)
        ],
        "params": parameters,
    }


def _bits(mask: int, count: int) -> list[bool]:
    return [bool(mask >> bit & 1) for bit in range(count)]


def _event_counters(hart: Hart) -> int:
    return (1 << hart.event_counters) - 1 << 3


def _trap_values(mode: str, hart: Hart) -> dict[str, Any]:
    kinds = ["MISALIGNED", "ACCESS_FAULT", *(["PAGE_FAULT"] if "s" in hart.modes else [])]
    causes = ["BREAKPOINT", *(f"{access}_{kind}" for kind in kinds for access in _ACCESSES)]
    return {
        **{f"REPORT_VA_IN_{mode}TVAL_ON_{cause}": True for cause in causes},
        f"REPORT_ENCODING_IN_{mode}TVAL_ON_ILLEGAL_INSTRUCTION": True,
        f"{mode}TVAL_WIDTH": hart.xlen,
        f"{mode}TVEC_MODES": [0, 1],
        f"{mode}TVEC_BASE_ALIGNMENT_VECTORED": 4,
        f"{mode}_MODE_ENDIANNESS": "little",
        f"TRAP_ON_ECALL_FROM_{mode}": True,
    }


def _machine(platform: Platform) -> dict[str, Any]:
    hart, has_timer = platform.hart, platform.region("clint") is not None
    letters = (hart.letters.replace("i", "") + hart.modes[1:]).upper()
    parameters = {
        "MXLEN": hart.xlen,
        "PHYS_ADDR_WIDTH": _PHYSICAL_BITS,
        "PMA_GRANULARITY": _PAGE_BITS,
        "NON_STANDARD_EXTENSION_IMPLEMENTED": bool(hart.custom_instructions),
        "MISA_CSR_IMPLEMENTED": True,
        **{f"MUTABLE_MISA_{letter}": False for letter in letters},
        **dict.fromkeys(("MARCHID_IMPLEMENTED", "MIMPID_IMPLEMENTED"), False),
        **dict.fromkeys(("VENDOR_ID_BANK", "VENDOR_ID_OFFSET", "CONFIG_PTR_ADDRESS"), 0),
        "MISALIGNED_LDST": False,
        "MISALIGNED_LDST_EXCEPTION_PRIORITY": "high",
        "PRECISE_SYNCHRONOUS_EXCEPTIONS": True,
        "TRAP_ON_EBREAK": True,
        "TRAP_ON_UNIMPLEMENTED_INSTRUCTION": True,
        "TRAP_ON_RESERVED_INSTRUCTION": True,
        "TRAP_ON_UNIMPLEMENTED_CSR": True,
        "TRAP_ON_ILLEGAL_WLRL": False,
        **_trap_values("M", hart),
        "MTVEC_ACCESS": "rw",
        "MTVEC_BASE_ALIGNMENT_DIRECT": 4,
        "MTVEC_ILLEGAL_WRITE_BEHAVIOR": "custom",  # bit 1 reads zero
        "MEI_INTR_IMPL": platform.region("uart") is not None,
        "MSI_INTR_IMPL": has_timer,
        "MTI_INTR_IMPL": has_timer,
        "WFI_FINITE": False,
        "NUM_PMP_ENTRIES": _PMP_ADDRESSES if hart.pmp_entries else 0,
    }
    if hart.pmp_entries:
        parameters |= {
            "NUM_USABLE_PMP_ENTRIES": hart.pmp_entries,
            "PMP_GRANULARITY": hart.pmp_grain.bit_length() - 1,
            "PMP_NA4_SUPPORTED": hart.pmp_grain == 4,
            "PMP_NAPOT_SUPPORTED": True,
            "PMP_TOR_SUPPORTED": True,
        }
    return parameters


def _counters(platform: Platform) -> dict[str, Any]:
    hart = platform.hart
    counts, events = "zicntr" in hart.extensions, _event_counters(hart)
    parameters: dict[str, Any] = {
        "MCOUNTINHIBIT_IMPLEMENTED": counts,
        "HPM_COUNTER_EN": _bits(events, 32),
        "MCOUNTENABLE_EN": _bits(_EVERY_COUNTER if "u" in hart.modes else 0, 32),
    }
    if counts:
        parameters |= {"TIME_CSR_IMPLEMENTED": True, "COUNTINHIBIT_EN": _bits(events | 0b101, 32)}
    if events:
        parameters |= {f"HPM_COUNTER{3 + n}_WIDTH": 64 for n in range(hart.event_counters)}
        parameters["HPM_EVENTS"] = list(range(256))
    return parameters


def _lower_modes(platform: Platform) -> dict[str, Any]:
    hart = platform.hart
    parameters: dict[str, Any] = {}
    if "u" in hart.modes:
        parameters |= {
            "UXLEN": [hart.xlen],
            "U_MODE_ENDIANNESS": "little",
            "TRAP_ON_ECALL_FROM_U": True,
            "WFI_U_MODE": "s" not in hart.modes,
        }
    if "s" in hart.modes:
        parameters |= {
            "SXLEN": [hart.xlen],
            "ASID_WIDTH": hart.asid_bits,
            "SATP_MODE_BARE": True,
            **_trap_values("S", hart),
            **dict.fromkeys(("SEI_INTR_IMPL", "SSI_INTR_IMPL", "STI_INTR_IMPL"), True),
            **dict.fromkeys(("MSTATUS_FS_LEGAL_VALUES", "MSTATUS_VS_LEGAL_VALUES"), (0,)),
            "SCOUNTENABLE_EN": _bits(_EVERY_COUNTER, 32),
            "MEDELEG_DELEGATABLE": _bits(_DELEGATED_EXCEPTIONS, 64),
            "MIDELEG_DELEGATABLE": _bits(_DELEGATED_INTERRUPTS, 64),
        }
    return parameters


def sail_settings(platform: Platform) -> dict[str, Any]:
    """The part of Sail's configuration that follows from the design."""
    hart = platform.hart

    def vector(value: int, length: int | str = 32) -> dict[str, Any]:
        return {"len": length, "value": hex(value)}

    has_supervisor, misaligned = "s" in hart.modes, {"Some": "AlignmentException"}
    return {
        "base": {
            "xlen": hart.xlen,
            "privileged_isa_version": "Privileged_ISA_1_12",
            "writable_hpm_counters": vector(_event_counters(hart)),
            "mcounteren_writable_bits": vector(_EVERY_COUNTER * ("u" in hart.modes)),
            "scounteren_writable_bits": vector(_EVERY_COUNTER * has_supervisor),
            "medeleg": {"delegatable_bits": vector(_DELEGATED_EXCEPTIONS * has_supervisor, 64)},
            "mideleg": {"delegatable_bits": vector(_DELEGATED_INTERRUPTS * has_supervisor, "xlen")},
        },
        "memory": {
            "asidlen": hart.asid_bits,
            "pmp": {
                "count": _PMP_ADDRESSES if hart.pmp_entries else 0,
                "usable_count": hart.pmp_entries,
                "grain": hart.pmp_grain.bit_length() - 3,
                "na4_supported": hart.pmp_grain == 4,
            },
            "misaligned": {"exceptions": dict.fromkeys(("load_store", "amo", "lrsc"), misaligned)},
        },
        "platform": {
            **dict.fromkeys(("vendorid", "archid", "impid", "hartid"), 0),
            "wfi_available_to_user_mode": hart.modes == "mu",
            "reservation": {
                "reservation_set_size_exp": hart.xlen // 32 + 1,
                "require_exact_reservation_addr": False,
                "invalidate_on_same_hart_store": False,
            },
        },
        "extensions": {
            name: {"supported": True} for name in extensions(hart) if name not in ("I", "C", "Sm")
        },
    }
