"""Starting `handoff ui`."""

import gc
import os

from handoff_review.relay.channel import Channel
from handoff_review.text.i18n import catalog
from handoff_review.text.translations import catalog_for, locale_of


def run(channel: Channel) -> int:
    gc.disable()  # Collecting during the imports only slows them.
    catalog.set(catalog_for(locale_of(os.environ)))
    from handoff_review.tui.app import HandoffApp

    app = HandoffApp(channel)
    gc.freeze()
    gc.enable()
    app.run()
    return app.return_code or 0
