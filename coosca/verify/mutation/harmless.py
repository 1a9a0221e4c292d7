HARMLESS: dict[str | None, dict[str, str]] = {}
