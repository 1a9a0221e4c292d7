"""`python -m coosca` is the `coosca` command."""

import sys

from coosca.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
