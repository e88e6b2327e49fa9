"""What the native half asks before it lets Ctrl-C end a kernel's loops."""

import signal
import threading


def ctrl_c_raises_here() -> bool:
    is_main = threading.get_ident() == threading.main_thread().ident
    return is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler
