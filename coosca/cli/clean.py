"""coosca clean"""

from argparse import ArgumentParser, Namespace

from coosca.cli import options
from coosca.tools import cache_root, empty_cache, say


def add_arguments(parser: ArgumentParser) -> None:
    options.add_json(parser)


def main(arguments: Namespace) -> int:
    freed = empty_cache()
    options.write_json(arguments, {"bytes_freed": freed})
    say(f"Freed {freed / (1 << 20):,.1f} MiB in {cache_root()}")
    return 0
