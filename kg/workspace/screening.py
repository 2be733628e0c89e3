"""The last step before a reply goes to a language model, whichever way it travels."""

from typing import Any, TypeVar, cast

from msgspec.structs import replace

from kg.answers.changes import ChangePreview
from kg.answers.files import CallResults, FileTexts, Media
from kg.answers.replies import Answer, Page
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
        self._last_rules = None
        try:
            answer = super().perform(name, arguments)
        except KgError as error:
            error.message, *error.options = self._screened([error.message, *error.options], ran_code)
            if isinstance(error, NotFound) and self._last_rules:
                error.options.append(_MAY_BE_HIDDEN)
            error.args = (error.message,)
            raise
        if isinstance(answer, Media):  # base64 can look like a token, and would be damaged
            return answer
        # A file's text is screened where it is read. Hiding the lines that an ignored file has too would
        # confirm a model's guess at one.
        if isinstance(answer, (FileTexts, CallResults)):
            return without_secrets(answer)
        if isinstance(answer, ChangePreview):
            rest = self._screened(replace(answer, files=Page([], 0, None)), ran_code)
            return replace(rest, files=without_secrets(answer.files))
        return self._screened(answer, ran_code)

    def _screened(self, reply: T, ran_code: bool) -> T:
        from kg.store.screening.reader import ScreenedReader
        from kg.store.screening.reply import without_ignored, without_secrets

        # Where the operation has just found that nothing is ignored, the files need no second look.
        rules = self._last_rules  # once, since another thread's operation may reset it
        if rules is None or rules:
            with self._reading(None) as [reader]:
                if cast(ScreenedReader, reader).rules:
                    reply = without_ignored(reply, cast(ScreenedReader, reader), ran_code=ran_code)
        return without_secrets(reply)
