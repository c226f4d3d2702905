"""How often requests are sent, as far as the config says. No traffic is ever assumed."""

import os

from promptlint.project.config import Config
from promptlint.project.globs import Globs

DAYS_PER_MONTH = 30


class Traffic:
    def __init__(self, config: Config) -> None:
        setting = config.settings.calls_per_day
        self._inner = {os.path.join(inner.root, ""): Traffic(inner) for inner in config.inner}
        self._everywhere = setting if isinstance(setting, int) else None
        by_glob = setting if isinstance(setting, dict) else {}
        self._by_glob = [(Globs(config.root, [glob]), calls) for glob, calls in by_glob.items()]

    def calls_per_day(self, path: str) -> int | None:
        """As in .gitignore, the last glob that matches wins."""
        for folder, traffic in self._inner.items():
            if path.startswith(folder):
                return traffic.calls_per_day(path)
        return next((calls for globs, calls in reversed(self._by_glob) if globs.matches(path)), self._everywhere)
