"""Reads one job from standard input, and writes a line of JSON for each text: its spans, or an error."""

import faulthandler
import json
import marshal
import sys
from itertools import islice

from kg.model.errors import BadInput
from kg.store.matching import patterns


def main() -> None:
    kind, arguments, texts, most, seconds = marshal.loads(sys.stdin.buffer.read())
    faulthandler.dump_traceback_later(seconds + 1, exit=True)  # should kg be gone by then
    pattern = getattr(patterns, kind)(*arguments)
    errors: dict[str, str] = {}
    for text, language in texts:
        spans = []
        if most > 0 and language not in errors:
            try:
                spans = list(islice(pattern.spans(text, language), most))
            except BadInput as error:
                errors[language] = error.message
        most -= len(spans)
        print(json.dumps(errors.get(language, spans)), flush=True)
