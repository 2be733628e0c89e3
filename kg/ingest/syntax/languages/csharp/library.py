"""The parts of .NET that types flow through."""

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import Expr, box, by_name, function, native, variable
from kg.ingest.syntax.languages.csharp.terms import INVOKE
from kg.ingest.syntax.resolve.rules import FIRST_ARGUMENT, SECOND_ARGUMENT

STRING, INT, BOOL, OBJECT, NULL = map(box, ("string", "int", "bool", "object", "null"))
OPAQUE: Expr = (facts.GLOBAL, "")  # something that a library gave us

# What each number converts to without a cast, the best first.
WIDER = {
    kind: tuple(f"{wider} float double decimal".split())
    for kind, wider in {
        "sbyte": "short int nint long",
        "byte": "short ushort int uint nint nuint long ulong",
        "short": "int nint long",
        "ushort": "int uint nint nuint long ulong",
        "char": "ushort int uint nint nuint long ulong",
        "int": "nint long",
        "uint": "nuint long ulong",
        "nint": "long",
        "nuint": "ulong",
        "long": "",
        "ulong": "",
    }.items()
} | {"float": ("double",), "double": (), "decimal": ()}
STRUCTS = frozenset((*WIDER, "bool", "DateTime", "DateTimeOffset", "TimeSpan", "Guid", "IntPtr"))
SEALED = STRUCTS | {"string", "Type", "Uri", "StringBuilder", "CancellationToken"}

_ALIASES = """
    String:string Object:object Boolean:bool Char:char Byte:byte SByte:sbyte Int16:short UInt16:ushort
    Int32:int UInt32:uint Int64:long UInt64:ulong Single:float Double:double Decimal:decimal IntPtr:nint
"""
_KEYWORDS = {pair.partition(":")[0]: pair.partition(":")[2] for pair in _ALIASES.split()}
_SEQUENCES = """
    List IList ICollection IReadOnlyList IReadOnlyCollection Collection ReadOnlyCollection HashSet ISet
    IReadOnlySet SortedSet Queue Stack LinkedList ObservableCollection BindingList ConcurrentBag
    ConcurrentQueue ConcurrentStack BlockingCollection ImmutableArray ImmutableList IImmutableList
    ImmutableHashSet FrozenSet IQueryable IOrderedQueryable IOrderedEnumerable IAsyncEnumerable DbSet Span
    ReadOnlySpan ArraySegment
"""
_DICTIONARIES = """
    Dictionary IDictionary IReadOnlyDictionary SortedDictionary SortedList ConcurrentDictionary
    ImmutableDictionary IImmutableDictionary FrozenDictionary
"""
SEQUENCES = frozenset(("list", "array", *_SEQUENCES.split()))
GENERICS = {
    **{name: name for name in SEALED},
    **_KEYWORDS,
    **{f"{name}`1": name for name in _SEQUENCES.split()},
    **{f"{name}`2": "dict" for name in _DICTIONARIES.split()},
    **{f"{name}`1": "holder" for name in "Lazy ThreadLocal AsyncLocal IOptions IOptionsSnapshot".split()},
    **{f"Tuple`{count}": "(" for count in range(1, 8)},
    "IEnumerable`1": "list",
    "IEnumerator`1": "enumerator",
    "Task`1": "task",
    "ValueTask`1": "task",
    "Nullable`1": "nullable",
    "KeyValuePair`2": "pair",
    "IGrouping`2": "group",
    "Expression`1": "first",
    "dynamic": "unknown",
}

# Static properties that have the type that they belong to.
CONSTANTS = frozenset(
    "MinValue MaxValue Zero Empty Now UtcNow Today NaN PositiveInfinity NegativeInfinity".split()
)
_SIZES = {"Count": INT, "Length": INT}
PROPERTIES: dict[str, dict[str, Expr]] = {
    **dict.fromkeys((*SEQUENCES, "string"), _SIZES),
    **{kind: {name: box(kind) for name in sorted(CONSTANTS)} for kind in WIDER},
    "dict": {"Keys": box("list", FIRST_ARGUMENT), "Values": box("list", SECOND_ARGUMENT), **_SIZES},
    "pair": {"Key": FIRST_ARGUMENT, "Value": SECOND_ARGUMENT},
    "group": {"Key": FIRST_ARGUMENT},
    "task": {"Result": FIRST_ARGUMENT},
    "holder": {"Value": FIRST_ARGUMENT},
    "nullable": {"Value": FIRST_ARGUMENT, "HasValue": BOOL},
    "enumerator": {"Current": FIRST_ARGUMENT},
    "Type": {"Name": STRING, "FullName": STRING, "BaseType": box("Type")},
    "function": {INVOKE: FIRST_ARGUMENT},
}

_T, _K, _R = variable("<T>"), variable("<K>"), variable("<R>")
EXPLICIT = "<R>"  # the variable that a call's first type argument sets


# The first parameter of each method is its receiver.
_ITEMS, _EACH, _SELECTOR = box("list", _T), function(None, _T), function(_R, _T)
_ONE = "First FirstOrDefault Last LastOrDefault Single SingleOrDefault Find"
SEQUENCE_METHODS = by_name(
    (
        """Where OrderBy OrderByDescending ThenBy ThenByDescending Order Skip SkipLast SkipWhile Take TakeLast
        TakeWhile Distinct DistinctBy Reverse Concat Union Except Intersect Append Prepend AsEnumerable
        AsQueryable AsParallel AsReadOnly DefaultIfEmpty FindAll GetRange Slice AsSpan Include AsNoTracking
        ToHashSet ToImmutableArray ToImmutableList""",
        native(_ITEMS, _ITEMS, _EACH),
    ),
    (f"{_ONE} FindLast ElementAt ElementAtOrDefault MinBy MaxBy Peek Pop Dequeue", native(_T, _ITEMS, _EACH)),
    (" ".join(f"{name}Async" for name in _ONE.split()), native(box("task", _T), _ITEMS, _EACH)),
    ("ToList", native(box("List", _T), _ITEMS)),
    ("ToArray", native(box("array", _T), _ITEMS)),
    ("ToListAsync ToArrayAsync", native(box("task", _ITEMS), _ITEMS)),
    ("Any All Exists TrueForAll", native(BOOL, _ITEMS, _EACH)),
    ("Count FindIndex RemoveAll", native(INT, _ITEMS, _EACH)),
    ("ForEach Sum Min Max Average AnyAsync CountAsync ToLookup", native(OPAQUE, _ITEMS, _EACH)),
    ("Add Enqueue Push TryDequeue TryPeek TryPop TryTake", native(OPAQUE, _ITEMS, _T)),
    ("Sort", native(OPAQUE, _ITEMS, function(None, _T, _T))),
    ("Select ConvertAll", native(box("list", _R), _ITEMS, _SELECTOR)),
    ("SelectMany", native(box("list", _R), _ITEMS, function(box("list", _R), _T))),
    ("Cast OfType", native(box("list", _R), _ITEMS)),
    ("GroupBy", native(box("list", box("group", _R, _T)), _ITEMS, _SELECTOR)),
    ("ToDictionary", native(box("dict", _R, _T), _ITEMS, _SELECTOR)),
    ("GetEnumerator", native(box("enumerator", _T), _ITEMS)),
)
# With one more argument, these give something else.
LONGER_SEQUENCE_METHODS = by_name(
    ("SelectMany", native(box("list", _K), _ITEMS, function(box("list", _R), _T), function(_K, _T, _R))),
    ("GroupBy", native(box("list", OPAQUE), _ITEMS, _SELECTOR, _EACH)),
    ("ToDictionary", native(box("dict", _R, _K), _ITEMS, _SELECTOR, function(_K, _T))),
    ("Zip", native(box("list", _R), _ITEMS, box("list", _K), function(_R, _T, _K))),
    ("Aggregate", native(_R, _ITEMS, _R, function(None, _R, _T))),
)
_DICT = box("dict", _K, _T)
BOX_METHODS = {
    "dict": by_name(
        ("TryGetValue TryRemove Remove Add TryAdd", native(BOOL, _DICT, _K, _T)),
        ("GetValueOrDefault GetOrAdd AddOrUpdate", native(_T, _DICT)),
    ),
    "task": by_name(("ConfigureAwait AsTask WaitAsync GetAwaiter", native(_T, _T)))
    | by_name(("GetResult", native(_T, box("task", _T)))),
    "nullable": by_name(("GetValueOrDefault", native(_T, box("nullable", _T)))),
    "string": by_name(
        (
            """Substring Trim TrimStart TrimEnd Replace ToLower ToUpper ToLowerInvariant ToUpperInvariant
            PadLeft PadRight Format Join Concat""",
            native(STRING),
        ),
        ("IndexOf LastIndexOf", native(INT)),
        ("Split", native(box("array", STRING))),
    ),
}
OBJECT_METHODS = by_name(
    ("ToString", native(STRING)),
    ("GetHashCode", native(INT)),
    ("Equals ReferenceEquals", native(BOOL)),
    ("GetType", native(box("Type"))),
    ("MemberwiseClone", native(OBJECT)),
)
# Library methods that give back their one type argument, whatever they are called on.
FACTORIES = by_name(
    (
        """GetService GetRequiredService Resolve CreateInstance Deserialize DeserializeObject ToObject
        GetComponent AddComponent GetCustomAttribute IsType IsAssignableFrom Throws For Of""",
        native(_R),
    ),
    ("GetServices GetCustomAttributes GetComponents Empty", native(box("list", _R))),
)
STATIC_METHODS = {
    "Task.FromResult": native(box("task", _T), _T),
    "Task.Run": native(box("task", _T), function(_T)),
    "Guid.NewGuid": native(box("Guid")),
    **{f"Convert.To{name}": native(box(kind)) for name, kind in _KEYWORDS.items()},
    **{f"{kind}.Parse": native(box(kind)) for kind in STRUCTS},
    **{
        f"TimeSpan.From{unit}": native(box("TimeSpan"))
        for unit in "Days Hours Minutes Seconds Milliseconds".split()
    },
}
# Base classes that the name of a derived class does not end in.
BASES = {
    **dict.fromkeys(("StringReader", "StreamReader"), "TextReader"),
    **dict.fromkeys(("StringWriter", "StreamWriter"), "TextWriter"),
    **dict.fromkeys(("Type", "MethodInfo", "FieldInfo", "PropertyInfo", "ConstructorInfo"), "MemberInfo"),
    "CultureInfo": "IFormatProvider",
}
COMMON_METHODS = frozenset(
    (
        *SEQUENCE_METHODS,
        *OBJECT_METHODS,
        *(name for methods in BOX_METHODS.values() for name in methods),
        *"""AddRange Clear Close CompareTo Contains ContainsKey CopyTo Dispose EndsWith Flush GetValue Insert
        Invoke MoveNext Read RemoveAt SetValue StartsWith Write WriteLine""".split(),
    )
)

_RETURNS = {"Predicate": BOOL, "Comparison": INT, "Action": None}


def delegate(name: str, arguments: tuple[Expr, ...]) -> Expr:
    """The function type that one of the library's delegates stands for."""
    if name == "Func" and arguments:
        return function(arguments[-1], *arguments[:-1])
    if name == "EventHandler" and arguments:
        return function(None, OBJECT, *arguments)
    if name in _RETURNS and arguments:
        return function(_RETURNS[name], *arguments * (2 if name == "Comparison" else 1))
    return None
