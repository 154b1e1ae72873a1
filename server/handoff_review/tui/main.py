"""Starting `handoff ui`."""

import gc
import os

from handoff_review.relay.channel import Channel
from handoff_review.text.i18n import catalog
from handoff_review.text.translations import catalog_for, locale_of


def run(channel: Channel) -> int:
    gc.set_threshold(100_000)  # Frequent collections slow the start, and every repaint.
    catalog.set(catalog_for(locale_of(os.environ)))
    from handoff_review.tui.app import HandoffApp

    app = HandoffApp(channel)
    gc.freeze()
    app.run()
    return app.return_code or 0
