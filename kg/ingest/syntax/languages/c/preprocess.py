"""Rewrites what only a preprocessor could make sense of into code that the grammars parse.

The macros' definitions are in other files, so a macro is told by its spelling and its neighbours.
Every byte keeps its position, and comments stay.
"""

import re
from itertools import pairwise

from kg.ingest.syntax.extract.blanks import blank

_COMMENT = rb"//(?:[^\n\\]++|\\\r?\n|\\)*+|/\*.*?(?:\*/|\Z)"
_STRING = rb""""(?:[^"\\\n]++|\\\r\n|\\.)*+"|'(?:\\.[^'\n]{0,8}|[^'\\\n])'"""
_NOT_CODE = re.compile(
    rb'%s|"(?<=R")([^\s()]{0,16})\(.*?(?:\)\1"|\Z)|%s|#[ \t]*(\w*)(?:[^\n/\\"\']++|\\\r?\n|%s|%s|[^\n])*+'
    % (_COMMENT, _STRING, _COMMENT, _STRING),
    re.DOTALL,
)
_COMMENTS = re.compile(rb"(%s)|%s" % (_COMMENT, _STRING), re.DOTALL)
_NEVER = re.compile(rb"#\s*(?:el)?if\s+(?:0|false)\s*(?:/[/*]|$)")
_EMPTY_DEFINE = re.compile(rb"#\s*define\s+\w+[\s\\]*(?://|/\*(?:(?!\*/).)*\*/\s*$|$)", re.DOTALL)

_MACRO_NAME = rb"(?:_*[A-Z][A-Z0-9]*_\w*|[A-Z][A-Z0-9]{2,}|__[a-z]\w*|_[A-Z]\w*_)\b"
_ARGUMENTS = rb"\((?:[^()]++|\((?:[^()]++|\((?:[^()]++|\([^()]*+\))*+\))*+\))*+\)"
_TYPE_WORD = rb"(?:void|int|char|short|long|unsigned|signed|float|double|bool|struct|union|enum)\b"
_SPECIFIER = rb"(?:static|inline|extern|virtual|explicit|constexpr|friend|typedef|template|typename)\b"
_QUALIFIED = rb"(?:::)?[A-Za-z_]\w*+(?:<[^;(){}]{0,200}?>)?(?:::~?\w++(?:<[^;(){}]{0,200}?>)?)*"
_MACRO = re.compile(rb"\b%s(?!::)(?=(\s*%s)?(\s*+))" % (_MACRO_NAME, _ARGUMENTS))
_IS_MACRO = re.compile(_MACRO_NAME)
_DECLARATION = re.compile(
    rb"(?:%s|%s|(?:class|namespace|using|auto|operator)\b|~\w+\(|\[\[|(?:public|private|protected)\b"
    rb"|(?:const\s+)?(?!const\b)%s(?:\s*[*&][\s*&]*|\s+(?!%s\s*(?:%s)?\s*[;=]))[A-Za-z_])"
    % (_TYPE_WORD, _SPECIFIER, _QUALIFIED, _MACRO_NAME, _ARGUMENTS)
)
_DECLARATOR = re.compile(rb"[*&\s]*%s\s*[(;=\[,]" % _QUALIFIED)
_FUNCTION_NAME = re.compile(rb"%s\s*\(" % _QUALIFIED)
_VARIABLE_NAME = re.compile(rb"[a-z]\w*\s*[,;)=]")
_CLASS_NAME = re.compile(rb"(?!final\b)%s\s*(?:[{:]|\b[A-Za-z_])|%s\s*\(" % (_QUALIFIED, _MACRO_NAME))
_AFTER_ATTRIBUTE = re.compile(rb"[;{=:,)]|->|(?:const|override|final|noexcept)\b|%s" % _MACRO_NAME)
_ONE_TYPE = re.compile(rb"\s*\(\s*[A-Za-z_][\w\s:*&]*\)")
_LAST_TOKEN = re.compile(rb"\s*(\w+|\S|)")  # matched against reversed text
_LOWER_CASE_MACRO = re.compile(
    rb"\n(?:static +)?(?:inline +)?([a-z]\w*) +(?=%s|(?!const|operator)[a-z]\w*[ *]+\w+\()" % _TYPE_WORD
)
_LOOP_MACRO = re.compile(rb"(?:each|EACH)\w*\s*%s(?=\s*[{\w])" % _ARGUMENTS)
_TYPE_ARGUMENT = re.compile(
    rb"[(,]\s*+((?:const\s+)?(?:%s[\w\s*&:]*+|[A-Za-z_][\w:]*+\s*+[*&][\s*&]*+))(?=[,)])" % _TYPE_WORD
)
_VA_ARG = re.compile(rb"va_arg\s*%s" % _ARGUMENTS)
_TYPE_MACRO = re.compile(rb"\n[ \t]*+(\w++)(\(\w[\w *]*\)) +\*?\w+(?: = [^;\n]*)?;")
_LITERAL = re.compile(rb'"+|\b\d\w*')
_NULLABILITY = re.compile(rb"[*>] *(\w*_(?:[nN]onnull|[nN]ullable))\b(?!\s*[(+.\[-])")
# Valid C++ that the grammar lacks, each with what to put in place of its group.
_UNPARSED = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (rb"new ((?:const )?[\w:]+ ?\*+)\[", b"_"),
        (rb"\(((?:\w++::)++)\*", b""),
        (rb"(typename) \w++(?:<[^;(){}]{0,200}?>)?::\w+[({]", b""),
        (rb"(extern) template ", b""),
        (rb"friend (constexpr) ", b""),
        (rb"(->\*)(?<=[\w)\]]->\*)", b","),
        (rb"(\.\*)(?<=[A-Za-z_)\]]\.\*)", b","),
        (rb"(\*)(?<=[\w>]\*) = (?:nullptr|0)\s*[>,]", b""),
    )
]
_QT_SECTION = re.compile(rb"(?:signals|Q_SIGNALS|slots|Q_SLOTS)(?=\s*:\s)")
_TEST = re.compile(
    rb"\n[ \t]*+(?:(TEST_[FP]|TYPED_TEST(?:_P)?|TEST_CASE_(?:METHOD|FIXTURE)|SCENARIO_METHOD)"
    rb"|(G?TEST|Test|(?:TEMPLATE_|BOOST_(?:AUTO|FIXTURE|DATA)_)?TEST_CASE|SCENARIO|START_TEST"
    rb"|SECTION|SUBCASE|GIVEN|(?:AND_)?(?:WHEN|THEN)))(?=\s*%s\s*\{)" % _ARGUMENTS
)
_CPP = re.compile(
    rb"::|\b(?:class|namespace)\s+\w|template\s*<|(?:public|private|protected)\s*:|\bvirtual\s+\w"
    rb"|\boperator\s*[^\w\s,;)]|\bnew\s+\w|\bthis->"
)
_CPP_KEYWORD = re.compile(
    rb"\b(?:new|delete|class|template|namespace|private|public|try)(?=\s*[,;)=\[]|->|\.)"
)

_STATEMENT_WORDS = frozenset(
    b"if while for switch return sizeof else do case goto throw new delete"
    b" co_return co_await co_yield".split()
)
_LEADING_WORDS = frozenset(
    b"static inline extern virtual explicit constexpr friend typedef typename const volatile register mutable"
    b" thread_local struct class union enum unsigned signed long short namespace using operator template"
    b" public private protected".split()
)
_TYPE_WORDS = frozenset(b"void int char float double bool auto".split())
_KEYWORDS = _STATEMENT_WORDS | _LEADING_WORDS | _TYPE_WORDS
_STARTS = (b"", b";", b"{", b"}", b":")
_LOOK_BACK = 2000


def preprocess(source: bytes, *, may_be_cpp: bool) -> bytes:
    text = _Text(source)
    text.flatten_directives()
    text.rewrite_tests()
    text.rewrite_macros()
    if may_be_cpp:
        text.rewrite_cpp()
    return bytes(text.out)


class _Text:
    def __init__(self, source: bytes) -> None:
        self._source = source
        self.out = bytearray(source)
        self._code = bytearray(source)  # the same without comments, directives and the content of strings

    def _blank(self, start: int, end: int) -> None:
        self.out[start:end] = self._code[start:end] = blank(self._source[start:end])
        for match in _COMMENTS.finditer(self._source, start, end):
            if match[1]:
                self.out[match.start() : match.end()] = match[1]

    def _write(self, start: int, text: bytes) -> None:
        self.out[start : start + len(text)] = self._code[start : start + len(text)] = text

    # Directives

    def flatten_directives(self) -> None:
        """Leaves only `#include` and `#define`, and the branches of each `#if` one after another."""
        source, code, done, last = self._source, self._code, 0, b";"
        open_conditions: list[list[re.Match[bytes]]] = []
        for match in _NOT_CODE.finditer(source):
            (start, end), word = match.span(), match[2]
            last, done = source[done:start].rstrip()[-1:] or last, end
            if source[start] in b"\"'":
                code[start:end], last = b'"' * (end - start), b'"'
                continue
            code[start:end] = blank(match[0])
            if word is None or (word == b"include" and last not in b",(="):
                continue
            if word == b"define" and last not in b",(=" and not _EMPTY_DEFINE.match(match[0]):
                self._simplify_comments(start, end)
                continue
            self._blank(start, end)
            if word.startswith(b"if"):
                open_conditions.append([match])
            elif word.startswith((b"el", b"endif")) and open_conditions:
                open_conditions[-1].append(match)
                if word == b"endif":
                    self._choose_branches(open_conditions.pop())

    def _simplify_comments(self, start: int, end: int) -> None:
        """The grammars end a macro at a block comment, and take a line comment for part of it."""
        for match in _COMMENTS.finditer(self._source, start, end):
            if not (comment := (match[1] or b"").rstrip()):
                continue
            at = match.start()
            is_last = end - match.end() < 100 and not self._source[match.end() : end].strip()
            if not is_last or len(comment) < 4:
                self.out[at : at + len(comment)] = blank(comment).replace(b" \n", b"\\\n")
            elif comment.startswith(b"//"):
                self.out[at : at + len(comment)] = b"/*%s*/" % blank(comment[2:-2])

    def _choose_branches(self, directives: list[re.Match[bytes]]) -> None:
        branches = []
        for opening, closing in pairwise(directives):
            if _NEVER.match(opening[0]):
                self._blank(opening.end(), closing.start())
            else:
                branches.append((opening.end(), closing.start()))
        if not all(_is_whole(self._code[start:end].strip()) for start, end in branches[:-1]):
            for start, end in branches[1:]:  # each starts the same construct in its own way
                self._blank(start, end)

    # Macros

    def rewrite_tests(self) -> None:
        """A test becomes an `if`, or a `while` if it has a fixture. Only tests are so at top level."""
        for match in list(_TEST.finditer(self._code)):
            start, end = match.span(1 if match[1] else 2)
            if match[2] != b"Test" or self._code[start - 1] == 10:  # if indented, it is a constructor
                self._write(start, (b"while" if match[1] else b"if").ljust(end - start))

    def rewrite_macros(self) -> None:
        code = bytes(self._code)
        for match in _LOWER_CASE_MACRO.finditer(code):
            if match[1] not in _KEYWORDS:
                self._blank(*match.span(1))
        for match in _NULLABILITY.finditer(code):
            self._blank(*match.span(1))
        for match in _VA_ARG.finditer(code):
            self._hide_types(*match.span())
        for match in _TYPE_MACRO.finditer(code):
            if match[1] not in _KEYWORDS and match[1] != b"decltype" and not match[1].isupper():
                self._blank(*match.span(2))
        for match in _MACRO.finditer(code):
            if self._code[match.start()] != 32:
                self._rewrite_macro(match)
        for match in _LOOP_MACRO.finditer(code):
            name_end = code.index(b"(", match.start())
            before, _ = self._token_before(self._token_before(name_end)[1])
            if before in _STARTS and self._is_indented(match.start()) and b"," in match[0]:
                self._end_statement(match.end())

    def _rewrite_macro(self, match: re.Match[bytes]) -> None:
        start, (end, following), code = match.start(), match.span(2), self._code
        before, at = self._token_before(start)
        if before in (b"class", b"struct", b"union", b"enum"):
            if _CLASS_NAME.match(code, following) or (
                before == b"class" and _DECLARATOR.match(code, following)
            ):
                self._blank(start, end)
        elif before == b"if":  # it stands for `constexpr`
            self._blank(*match.span())
        elif self._ends_declarator(before, at) and _AFTER_ATTRIBUTE.match(code, following):
            self._blank(start, end)
        elif before in _STARTS or before in _LEADING_WORDS or before in (b">", b'"', b"]"):
            self._rewrite_leading(match, before)
        elif before in (b"(", b","):
            if not match[1] and b"\n" not in match[2] and _DECLARATION.match(code, following):
                self._blank(start, end)
        elif before not in _STATEMENT_WORDS and (before in (b"*", b"&") or _is_word(before)):
            # A calling convention or a qualifier, between a type and a name.
            is_qualifier = before == b"*" and _VARIABLE_NAME.match(code, following)
            if not match[1] and (is_qualifier or _FUNCTION_NAME.match(code, following)):
                self._blank(start, end)

    def _hide_types(self, start: int, end: int) -> None:
        """Only a macro takes a type as an argument."""
        depth, code = 0, self._code
        for match in list(_TYPE_ARGUMENT.finditer(code, start, end)):
            at = match.start(1)
            depth, start = depth + code.count(b"(", start, at) - code.count(b")", start, at), at
            if depth == 1:  # deeper down it is a cast
                self._blank(*match.span(1))
                self._write(at, b"0")

    def _rewrite_invocation(self, match: re.Match[bytes], ahead: bytes) -> None:
        """A macro with arguments that is a whole declaration or statement, or the head of a block."""
        start, end = match.span(1)
        if match[0].startswith(b"MOCK_"):
            self._blank(match.start(), match.end(2) + (ahead == b";"))
        elif ahead == b"{" and not self._is_indented(match.start()):
            for literal in list(_LITERAL.finditer(self._code, start, end)):  # to make parameters of them
                self._blank(*literal.span())
                self._write(literal.start(), b"_")
        elif ahead == b"{" and b'"' in match[1]:
            self._end_statement(end)
        elif ahead == b";" and (b"_" in match[0] or not self._is_indented(match.start())):
            self._hide_types(start, end)

    def _rewrite_leading(self, match: re.Match[bytes], before: bytes) -> None:
        """A macro where a declaration or a statement may begin."""
        start, (end, following), code = match.start(), match.span(2), self._code
        ahead, own_line = bytes(code[following : following + 1]), b"\n" in match[2] and before in _STARTS
        if ahead and ahead not in b"}~[*:" and not _is_word(ahead):
            if match[1] and before in _STARTS:
                self._rewrite_invocation(match, ahead)
            elif ahead == b"{" and match[2] and before in (b";", b"{", b"}"):  # such as `try` or `catch`
                self._blank(start, end)
            return
        declares = _DECLARATION.match(code, following)
        if not match[1]:
            is_type = _DECLARATOR.match(code, following) and not _IS_MACRO.match(code, following)
            is_type = is_type and b"\n\n" not in self._source[end:following]
            if declares or (own_line and not is_type and ahead != b":" and before + ahead != b"{}"):
                self._blank(start, end)
        elif own_line and not declares and self._is_indented(start):
            if ahead not in b":*[" and before + ahead != b"{}" and not self._end_statement(end):
                self._blank(start, end)
            self._hide_types(start, end)
        elif declares:
            self._blank(start, end)
        elif (
            _ONE_TYPE.fullmatch(match[1])
            and _DECLARATOR.match(code, following)
            and before not in (b">", b'"', b"]")
        ):
            if own_line and _IS_MACRO.match(code, following):
                self._blank(start, end)
            else:  # `EXPORT(int) f()`
                self._blank(start, code.index(b"(", start) + 1)
                self._blank(end - 1, end)
        elif own_line and ahead != b":":
            self._blank(start, end)

    def _ends_declarator(self, token: bytes, at: int) -> bool:
        """Whether the code up to this token has already named what it declares."""
        if token in (b"const", b"noexcept", b"override", b"final"):
            return token != b"const" or self._token_before(at)[0] == b")"
        if token == b")":
            depth, limit = 1, max(at - _LOOK_BACK, 0)
            while depth and (opening := self._code.rfind(b"(", limit, at)) >= 0:
                depth, at = depth - 1 + self._code.count(b")", opening, at), opening
            name, at = self._token_before(at)
            if depth or not _is_word(name) or name in _STATEMENT_WORDS or name == b"constexpr":
                return False
            return b"each" not in name.lower()
        if token == b"]" and self._code[at - 1] != ord("]"):
            return True
        if not _is_word(token) or token in _KEYWORDS:
            return False
        kind, at = self._token_before(at)
        if kind == b"const":
            kind, at = self._token_before(at)
        if kind == b">":
            return self._code[at - 1] != ord("-") and self._source[at + 1] != 10
        return kind in (b"*", b"&") or (_is_word(kind) and (kind in _TYPE_WORDS or kind not in _KEYWORDS))

    def _token_before(self, position: int) -> tuple[bytes, int]:
        for reach in (80, _LOOK_BACK):
            match = _LAST_TOKEN.match(self._code[max(position - reach, 0) : position][::-1])
            if match and match[1] and (match.end() < reach or reach == _LOOK_BACK):
                return bytes(match[1][::-1]), position - match.end()
        return b"", 0

    def _is_indented(self, position: int) -> bool:
        return self._code[self._code.rfind(b"\n", 0, position) + 1] in b" \t"

    def _end_statement(self, end: int) -> bool:
        """Adds the `;` that a macro brings with it, if there is room."""
        while self._source[end : end + 1] in (b"\n", b"\r"):
            end += 1
        if has_room := bytes(self.out[end : end + 1]) in (b" ", b"\t"):
            self._write(end, b";")
        return has_room

    def rewrite_cpp(self) -> None:
        """A C header may use the keywords of C++ as names, and Qt has keywords of its own."""
        code = bytes(self._code)
        if not _CPP.search(code):
            for match in _CPP_KEYWORD.finditer(code):
                self._write(match.start(), b"_")
            return
        for pattern, replacement in _UNPARSED:
            for match in pattern.finditer(code):
                self._write(match.start(1), replacement.ljust(len(match[1])))
        if b"Q_OBJECT" in self._source:
            for match in _QT_SECTION.finditer(code):
                word = b"" if match[0].lower().endswith(b"slots") else b"public"
                self._write(match.start(), word.ljust(len(match[0])))


def _is_whole(code: bytearray) -> bool:
    """Whether other code can follow this."""
    balanced = code.count(b"{") == code.count(b"}") and code.count(b"(") == code.count(b")")
    return balanced and (code[-1:] in b",}" or b";" in code)


def _is_word(token: bytes) -> bool:
    return token[:1].isalpha() or token[:1] == b"_"
