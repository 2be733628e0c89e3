"""The last step before a reply goes to a language model, whichever way it travels."""

from typing import Any, TypeVar, cast

from kg.answers.replies import Answer
from kg.model.caller import caller
from kg.model.errors import KgError, NotFound
from kg.model.operation import OPERATIONS
from kg.workspace.revisions import Revisions

T = TypeVar("T")

_MAY_BE_HIDDEN = "What .aiignore covers is hidden, and cannot be read or found by its name."


class Screening(Revisions):
    def perform(self, name: str, arguments: dict[str, Any]) -> Answer:
        # A walk of the graph is no operation. All that it gives comes from a screened reader.
        if not (caller().is_model and name in OPERATIONS):
            return super().perform(name, arguments)
        from kg.store.screening.reply import without_secrets

        ran_code = OPERATIONS[name].effect == "runs"
        self._thread.rules = None
        try:
            answer = super().perform(name, arguments)
        except KgError as error:
            error.message, *error.options = self._screened([error.message, *error.options], ran_code)
            if isinstance(error, NotFound) and self._thread.rules:
                error.options.append(_MAY_BE_HIDDEN)
            error.args = (error.message,)
            raise
        return answer.screened(lambda part: self._screened(part, ran_code), without_secrets)

    def _screened(self, reply: T, ran_code: bool) -> T:
        from kg.store.screening.reader import ScreenedReader
        from kg.store.screening.reply import without_ignored, without_secrets

        # Where the operation has just found that nothing is ignored, the files need no second look.
        if self._thread.rules is None or self._thread.rules:
            with self._reading(None) as [reader]:
                if cast(ScreenedReader, reader).rules:
                    reply = without_ignored(reply, cast(ScreenedReader, reader), ran_code=ran_code)
        return without_secrets(reply)
