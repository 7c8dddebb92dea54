"""Runs a program on a terminal of a given width."""

import fcntl
import os
import pty
import struct
import subprocess
import termios


def on_terminal(*command, columns=80, **environment):
    """What the command writes to standard output."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    child = subprocess.Popen([str(word) for word in command], stdout=theirs,
                             stderr=subprocess.DEVNULL,
                             env={**os.environ, "TERM": "xterm", **environment})
    os.close(theirs)
    screen = b""
    try:
        while chunk := os.read(ours, 65536):
            screen += chunk
    except OSError:  # How a terminal says that the other side has closed.
        pass
    os.close(ours)
    assert child.wait() == 0
    return screen.decode().replace("\r\n", "\n")
