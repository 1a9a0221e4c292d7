"""riscof's configuration, derived from the design. JSON is also YAML, so no library is needed."""

import json
from pathlib import Path
from typing import Any

from coosca.isa import Hart
from coosca.system.platform import Platform
from coosca.verify.compliance.running import MODEL_FOLDER

_PHYSICAL_ADDRESS_BITS = 32


def write_configuration(platform: Platform, folder: Path) -> Path:
    (folder / "isa.yaml").write_text(json.dumps(isa_specification(platform.hart), indent=2))
    (folder / "platform.yaml").write_text(json.dumps(_platform_specification(platform), indent=2))
    (folder / "riscof_coosca.py").write_bytes((MODEL_FOLDER / "riscof_coosca.py").read_bytes())
    (folder / "config.ini").write_text(
        "[RISCOF]\nDUTPlugin=coosca\nDUTPluginPath=.\nReferencePlugin=coosca\n"
        "ReferencePluginPath=.\n[coosca]\nispec=isa.yaml\npspec=platform.yaml\n"
    )
    return folder / "config.ini"


def isa_specification(hart: Hart) -> dict[str, Any]:
    letters = (hart.letters.replace("b", "") + "".join(m for m in "su" if m in hart.modes)).upper()
    named = [name.capitalize() for name in hart.isa.split("_")[1:] if name.startswith("z")]
    extensions = sum(1 << ord(letter) - ord("A") for letter in letters)
    width = hart.xlen // 32

    def constant(value: int) -> dict[str, Any]:
        return {"implemented": True, "type": {"ro_constant": value}}

    misa = {"accessible": True, "mxl": constant(width), "extensions": constant(extensions)}
    description = {
        "ISA": f"RV{hart.xlen}{letters}{'_'.join(named)}",
        "physical_addr_sz": _PHYSICAL_ADDRESS_BITS,
        "User_Spec_Version": "2.3",
        "Privilege_Spec_Version": "1.11",  # The newest that riscof accepts.
        "supported_xlen": [hart.xlen],
        "hw_data_misaligned_support": hart.allows_misaligned,
        "misa": {"reset-val": width << hart.xlen - 2 | extensions, f"rv{hart.xlen}": misa},
    }
    if hart.pmp_entries:
        description["pmp_granularity"] = hart.pmp_grain.bit_length() - 3
    return {"hart_ids": [0], "hart0": description}


def _platform_specification(platform: Platform) -> dict[str, Any]:
    description: dict[str, Any] = {
        "reset": {"address": platform.reset_address},
        "nmi": {"label": "nmi_vector"},  # riscof insists on one, though no test uses it.
    }
    if clint := platform.region("clint"):
        description["mtimecmp"] = {"implemented": True, "address": clint.base + 0x4000}
        description["mtime"] = {"implemented": True, "address": clint.base + 0xBFF8}
    return description
