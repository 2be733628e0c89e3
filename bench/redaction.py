"""Lists every redaction in the text files of some repositories, to judge the false positives.

python bench/redaction.py REPOSITORY...
"""

import subprocess
import sys
import time
from pathlib import Path

from kg.model.secrets import redact

for root in map(Path, sys.argv[1:]):
    listed = subprocess.run(["git", "ls-files", "-z"], cwd=root, capture_output=True, check=True, text=True)
    lines = changed = seconds = 0
    for path in listed.stdout.split("\0")[:-1]:
        data = (root / path).read_bytes() if (root / path).is_file() else b""
        text = "" if b"\0" in data else data.decode(errors="replace")
        started = time.process_time()
        shown = redact(text)
        seconds += time.process_time() - started
        lines += text.count("\n")
        for number, (old, new) in enumerate(zip(text.split("\n"), shown.split("\n"), strict=True), 1):
            if old != new:
                changed += 1
                print(f"  {path}:{number}: {old.strip()[:130]}")
    print(f"{root.name}: {changed} of {lines:,} lines redacted, in {seconds:.2f} s")
