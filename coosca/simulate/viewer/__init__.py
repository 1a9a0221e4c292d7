"""The pipeline viewer: records a run cycle by cycle, and writes it as a page or for Konata."""

from coosca.simulate.viewer.konata import konata_log
from coosca.simulate.viewer.page import html_page
from coosca.simulate.viewer.recording import Recording, record

__all__ = ["Recording", "html_page", "konata_log", "record"]
