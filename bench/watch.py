"""Times `kg watch` on a terminal while it indexes a tree for the first time, and then at rest.

python bench/watch.py TREE
"""

import os
import pty
import select
import subprocess
import sys
import tempfile
import termios
import time
from itertools import cycle
from statistics import median

import psutil

IDLE_SECONDS = 10


def main(tree):
    ours, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    shown = bytearray()

    def wait_for(text, seconds=600):
        began, start = time.monotonic(), len(shown)
        while text not in shown[start:] and (left := began + seconds - time.monotonic()) > 0:
            if select.select([ours], [], [], left)[0]:
                shown.extend(os.read(ours, 1 << 16))
        return time.monotonic() - began

    with tempfile.TemporaryDirectory() as home:
        began, streams = time.monotonic(), dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        environment = os.environ | {"KG_HOME": home, "TERM": "xterm"}
        with subprocess.Popen(
            [sys.executable, "-m", "kg", "-C", tree, "watch"], env=environment, **streams
        ) as kg:
            try:
                print(f"First screen: {wait_for(b'kg watch'):.2f} s")
                replies, keys = [], cycle([(b"2", b"kg drift"), (b"4", b"kg risk")])
                while "● live".encode() not in shown:
                    key, subtitle = next(keys)
                    os.write(ours, key)
                    replies.append(wait_for(subtitle))
                    wait_for("● live".encode(), 0.5)
                print(f"All panels: {time.monotonic() - began:.1f} s")
                print(
                    f"A key meanwhile: median {median(replies or [0]):.3f} s, at most {max(replies, default=0):.3f} s"
                )
                wait_for(b"\0", 1)
                process, drawn = psutil.Process(kg.pid), len(shown)
                before = sum(process.cpu_times()[:4])
                wait_for(b"\0", IDLE_SECONDS)
                share = (sum(process.cpu_times()[:4]) - before) / IDLE_SECONDS
                print(f"At rest: {share:.1%} of a core, {len(shown) - drawn} bytes drawn")
            finally:
                kg.kill()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
