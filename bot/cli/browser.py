"""Opening a link for the person at the terminal."""

import os
import sys
import threading


def open_in_browser(url: str) -> None:
    """Open a link, if a person is at a desktop. Without one, Python would start a text browser in this terminal."""
    import webbrowser

    desktop = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
    if desktop and sys.stdout.isatty():
        # In a thread, since some browsers' commands return only when the browser closes.
        threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
