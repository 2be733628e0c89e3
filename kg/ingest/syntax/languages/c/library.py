"""What is known of the standard libraries of C and C++."""

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import Expr, box, native
from kg.ingest.syntax.languages.c.terms import HANDLE, SELECTION, pointer
from kg.ingest.syntax.resolve.rules import ANY, FIRST_ARGUMENT, SECOND_ARGUMENT

C_HEADERS = frozenset(
    """
    assert complex ctype errno fenv float inttypes limits locale math setjmp signal stdalign stdarg
    stdatomic stdbool stddef stdint stdio stdlib string tgmath threads time uchar wchar wctype dirent dlfcn
    fcntl fnmatch getopt glob grp iconv libgen malloc memory netdb poll pthread pwd regex sched search
    semaphore spawn strings syslog termios unistd utime alloca endian err error features io process direct
    windows
    """.split()
)
SYSTEM_FOLDERS = ("sys/", "arpa/", "net/", "netinet/")
FUNCTIONS = frozenset(
    """
    abort abs accept access assert atexit atof atoi atol bind bsearch calloc ceil chdir chmod clock close
    closedir connect cos dup dup2 exit exp fabs fclose fcntl fflush fgetc fgets floor fopen fork fprintf
    fputc fputs fread free fscanf fseek fstat fsync ftell fwrite getc getchar getcwd getenv getline getopt
    getpid gettimeofday isalnum isalpha isdigit islower isspace isupper kill link listen log longjmp lseek
    lstat malloc memchr memcmp memcpy memmove memset mkdir mmap munmap offsetof open opendir perror pipe
    poll pow pread printf putc putchar puts pwrite qsort rand read readdir realloc recv remove rename rmdir
    scanf select send setjmp signal sin sleep snprintf socket sprintf sqrt srand sscanf stat strcasecmp
    strcat strchr strcmp strcpy strdup strerror strlen strncasecmp strncat strncmp strncpy strndup strnlen
    strrchr strstr strtod strtok strtol strtoul system time tolower toupper unlink usleep va_arg va_copy
    va_end va_start vfprintf vprintf vsnprintf wait write
    """.split()
)

_SEQUENCES = """
    vector list forward_list deque array span set multiset unordered_set unordered_multiset queue stack
    priority_queue initializer_list
"""
_HANDLES = "unique_ptr shared_ptr weak_ptr auto_ptr scoped_ptr intrusive_ptr optional atomic"
GENERICS = {
    **dict.fromkeys(_SEQUENCES.split(), "list"),
    **dict.fromkeys(("map", "multimap", "unordered_map", "unordered_multimap"), "dict"),
    **dict.fromkeys(_HANDLES.split(), HANDLE),
    **dict.fromkeys(("pair", "tuple"), "tuple"),
    "function": "first",
    "string": "string",
    "string_view": "string_view",
}
# Each stream's bases, the nearest first.
STREAMS = {
    **dict.fromkeys(("istream", "ostream"), ("ios",)),
    "iostream": ("istream", "ostream"),
    **dict.fromkeys(("istringstream", "ifstream"), ("istream",)),
    **dict.fromkeys(("ostringstream", "ofstream"), ("ostream",)),
    **dict.fromkeys(("stringstream", "fstream"), ("iostream", "istream", "ostream")),
}
NATIVES = {
    **dict.fromkeys(("std.move", "std.forward", "std.as_const", "std.ref", "std.cref"), native(ANY, ANY)),
    **dict.fromkeys(("std.string", "std.to_string"), native(box("string"))),
}

_ITERATORS = "begin end cbegin cend rbegin rend find lower_bound upper_bound"
_SIZE = {"size": native(box("unsigned long")), "empty": native(box("bool"))}


def _container(element: Expr, **members: Expr) -> dict[str, Expr]:
    iterator = box(HANDLE, element)
    types = dict.fromkeys(("iterator", "const_iterator", "reverse_iterator"), (facts.META, iterator))
    return {**dict.fromkeys(_ITERATORS.split(), native(iterator)), **types, **_SIZE, **members}


BOX_MEMBERS: dict[str, dict[str, Expr]] = {
    "list": _container(
        FIRST_ARGUMENT,
        data=native(pointer(FIRST_ARGUMENT)),
        **dict.fromkeys(("at", "front", "back", "top", "emplace_back"), native(FIRST_ARGUMENT)),
    ),
    "dict": _container(box("tuple", FIRST_ARGUMENT, SECOND_ARGUMENT), at=native(SECOND_ARGUMENT)),
    "tuple": {"first": FIRST_ARGUMENT, "second": SECOND_ARGUMENT},
    HANDLE: {
        **dict.fromkeys(("get", "release"), native(pointer(FIRST_ARGUMENT))),
        **dict.fromkeys(("value", "value_or", "load"), native(FIRST_ARGUMENT)),
        "lock": native(box(HANDLE, FIRST_ARGUMENT)),
    },
    "string": {
        **dict.fromkeys(("c_str", "data"), native(pointer(box("char")))),
        "substr": native(box("string")),
        **_SIZE,
    },
    SELECTION: {"*": FIRST_ARGUMENT},
}
COMMON_METHODS = frozenset(
    f"""
    {_ITERATORS} append assign at back c_str clear compare count data emplace emplace_back empty erase front
    get insert length load lock pop pop_back push push_back release reserve reset resize size store str
    substr swap top unlock value
    """.split()
)
