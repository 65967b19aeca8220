"""Work that is done while the first visitor's browser is still loading the app."""

import threading
from contextlib import suppress

from altair.utils.schemapi import disable_debug_mode

from core.culture.demo import DEMO
from core.errors import USERS_ERRORS

from .figures import study_findings
from .studies import study_versions


def start_warming() -> None:
    # Altair would check each part of a chart as it is made, and then the whole again.
    disable_debug_mode()
    threading.Thread(target=_warm, daemon=True).start()


def _warm() -> None:
    """The demo opens the Overview, and the newest study the other pages."""
    # The page that needs a study reports what is wrong with it.
    with suppress(*USERS_ERRORS):
        versions = study_versions()
        for name in [DEMO.name, *list(versions)[:1]]:
            if name in versions:
                study_findings(name, versions[name])
