"""Installing programs from conda-forge into a folder, without root and without conda."""

import asyncio
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve

from coosca.errors import CooscaError
from coosca.tools.messages import say, working


def install_packages(name: str, packages: Sequence[str], prefix: Path) -> None:
    downloads = prefix.with_name(f"{prefix.name}.downloads")
    try:
        asyncio.run(_install(name, packages, prefix, downloads))
    except Exception as error:  # rattler's exceptions have no common base.
        cause = str(error).strip().partition("\n")[0].rstrip(".")
        raise CooscaError(
            f"Cannot install {name} from conda-forge: {cause}. Check the network and try again, "
            f"or put your own {name} on PATH."
        ) from error
    shutil.rmtree(downloads, ignore_errors=True)  # Kept after a failure, for the next try.


async def _install(name: str, packages: Sequence[str], prefix: Path, downloads: Path) -> None:
    with working(f"Looking up {name} on conda-forge"):
        records = await solve(
            ["conda-forge"],
            list(packages),
            gateway=Gateway(cache_dir=downloads / "index"),
            virtual_packages=VirtualPackage.detect(),
        )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    say(f"Installing {name} ({megabytes:.0f} MB, once) in {prefix}")
    await install(
        records, prefix, cache_dir=downloads / "packages", show_progress=sys.stderr.isatty()
    )
