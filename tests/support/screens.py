"""Whether the running test has opened a terminal or a browser. Only such a test is rerun when it fails."""

import threading

opened = threading.Event()
