"""How a URL names a file, in CSS and HTML alike."""

import posixpath
from urllib.parse import unquote, urlsplit

from kg.ingest.syntax.facts import MODULE, member_key
from kg.ingest.syntax.resolve.rules import Rules, folders_up
from kg.ingest.syntax.resolve.values import Values, merge

_SERVED_FROM = ("", "public/", "static/")


class CssRules(Rules):
    NAME, ECOSYSTEM = "css", "web"

    def module(self, folder: str, specifier: str) -> Values:
        try:
            url = urlsplit(specifier.strip())
        except ValueError:
            return ()
        if url.scheme or url.netloc or not url.path:
            return ()
        path = unquote(url.path)
        # Which folder a site's root is, is up to its server. The nearest that has the file is taken.
        roots = (
            [around + served for around in folders_up(folder) for served in _SERVED_FROM]
            if path[0] == "/"
            else [folder]
        )
        for root in roots:
            place = posixpath.normpath(root + path.lstrip("/"))
            for candidate in (place, posixpath.normpath(place + "/index.html")):
                if self.program.exists(candidate):
                    return ((MODULE, candidate, "css"),)
        return ()

    def module_member(self, path: str, name: str) -> Values:
        """Rules add up: those of a sheet do not hide those of the sheets that it imports."""
        evaluator = self.evaluator
        imported = [
            value
            for sheet in self.starred(path)
            if sheet[1].endswith(".css")
            for value in evaluator.member(path, sheet, name)
        ]
        return merge([*evaluator.entries([path], member_key("", name)), *imported])

    def global_name(self, path: str, name: str) -> Values:
        return self.module_member(path, name)


RULES = CssRules
