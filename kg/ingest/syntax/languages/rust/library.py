"""How types flow through Rust's standard library. A box's kind is the name of its type."""

from kg.ingest.syntax import facts
from kg.ingest.syntax.facts import Expr, box, function, native
from kg.ingest.syntax.languages.rust.terms import ELEMENT, ITEM, OUTPUT, TARGET
from kg.ingest.syntax.resolve.rules import ANY, FIRST_ARGUMENT, SECOND_ARGUMENT

Table = dict[str, Expr]
_T, _U, _SAME = FIRST_ARGUMENT, SECOND_ARGUMENT, facts.variable(facts.SELF)


def _all(names: str, result: Expr, *parameters: Expr) -> Table:
    return dict.fromkeys(names.split(), native(result, *parameters))


def _option(of: Expr) -> Expr:
    return box("Option", of)


def _iterator(of: Expr) -> Expr:
    return box("Iterator", of)


def _any_iterable(of: Expr) -> Expr:
    """As a parameter, this kind matches the first type argument of any box."""
    return box("list", of)


_VISIT, _MAP, _COMPARE = function(None, _T), function(ANY, _T), function(None, _T, _T)
_PAIR, _STR = box("tuple", _T, _U), box("str")

_UNWRAPPED = {
    **_all("unwrap expect unwrap_or unwrap_or_default unwrap_unchecked", _T),
    **_all("as_ref as_mut as_deref as_deref_mut cloned copied or take replace as_pin_mut", _SAME),
    **_all("filter inspect is_some_and is_none_or is_ok_and take_if", _SAME, _VISIT),
    **_all("iter iter_mut into_iter", _iterator(_T)),
    **_all("and_then", ANY, _MAP),
    **_all("map_or map_or_else", ANY, None, _MAP),
    **_all("unwrap_or_else", _T, function(None, _U)),
    **_all("or_else inspect_err", _SAME, function(None, _U)),
    **_all("context with_context ok_or ok_or_else", box("Result", _T)),
    **dict.fromkeys((ITEM, ".?", ".Some.0", ".Ok.0"), _T),
}
_ITERATOR = {
    ITEM: _T,
    **_all("next next_back last nth nth_back peek peek_mut min max", _option(_T)),
    **_all("find rfind min_by_key max_by_key next_if", _option(_T), _VISIT),
    **_all("min_by max_by reduce", _option(_T), _COMPARE),
    **_all("into_iter rev skip take step_by chain cloned copied peekable by_ref fuse cycle", _iterator(_T)),
    **_all("filter skip_while take_while inspect", _iterator(_T), _VISIT),
    **_all("any all for_each try_for_each position rposition partition", facts.PLAIN, _VISIT),
    **_all("collect", box("Vec", _T)),
    **_all("map", _iterator(ANY), _MAP),
    **_all("filter_map flat_map map_while", _iterator(ANY), function(_any_iterable(ANY), _T)),
    **_all("find_map", ANY, _MAP),
    **_all("fold rfold", ANY, ANY, function(None, ANY, _T)),
    **_all("try_fold", _option(ANY), ANY, function(None, ANY, _T)),
    **_all("enumerate", _iterator(box("tuple", box("usize"), _T))),
    **_all("zip", _iterator(box("tuple", _T, ANY)), _any_iterable(ANY)),
}
_SEQUENCE = {
    ITEM: _T,
    ELEMENT: _T,
    **_all("iter iter_mut into_iter drain difference intersection union par_iter", _iterator(_T)),
    **_all("get get_mut first first_mut last last_mut pop pop_front pop_back peek", _option(_T)),
    **_all("front front_mut back back_mut", _option(_T)),
    **_all("as_ptr as_mut_ptr", box("pointer", _T)),
    **_all("swap_remove get_unchecked get_unchecked_mut", _T),
    **_all("as_slice as_mut_slice as_ref as_mut to_vec into_vec into_boxed_slice split_off", _SAME),
    **_all("chunks chunks_mut chunks_exact windows", _iterator(_SAME)),
    **_all("split_at split_at_mut", box("tuple", _SAME, _SAME)),
    **_all("split_first split_last", _option(box("tuple", _T, _SAME))),
    **_all("sort_by sort_unstable_by dedup_by", facts.PLAIN, _COMPARE),
    **_all("retain retain_mut sort_by_key sort_unstable_by_key sort_by_cached_key", facts.PLAIN, _VISIT),
    **_all("binary_search_by partition_point dedup_by_key", facts.PLAIN, _VISIT),
}
_MAPPING = {
    ITEM: _PAIR,
    ELEMENT: _U,
    **_all("iter iter_mut into_iter drain range", _iterator(_PAIR)),
    **_all("keys into_keys", _iterator(_T)),
    **_all("values values_mut into_values", _iterator(_U)),
    **_all("get get_mut remove insert shift_remove swap_remove", _option(_U)),
    **_all("get_key_value remove_entry first_key_value last_key_value", _option(_PAIR)),
    **_all("retain", facts.PLAIN, function(None, _T, _U)),
    **_all("entry", box("Entry", _T, _U)),
}
_ENTRY = {
    **dict.fromkeys((".Occupied.0", ".Vacant.0"), _SAME),
    **_all("or_default or_insert or_insert_with get get_mut into_mut insert remove", _U),
    **_all("and_modify", _SAME, function(None, _U)),
    **_all("key into_key", _T),
}
_TEXT = {
    **_all("as_str trim trim_start trim_end trim_matches to_lowercase to_uppercase replace", _STR),
    **_all("lines split splitn rsplit split_whitespace", _iterator(_STR)),
    **_all("chars", _iterator(box("char"))),
    **_all("as_bytes", box("slice", box("u8"))),
    **_all("parse", box("Result", ANY)),
}
_POINTER = {TARGET: _T, **_all("as_ref as_mut deref deref_mut", _T)}
_GUARDED, _RAW = box("Guard", _T), box("pointer", _T)

POINTERS = frozenset(
    """Box Rc Arc Pin Cow Ref RefMut Guard MutexGuard RwLockReadGuard RwLockWriteGuard ManuallyDrop Lazy
    LazyLock LazyCell Deref DerefMut""".split()
)
ITERATORS = frozenset("Iterator DoubleEndedIterator ExactSizeIterator Iter IterMut IntoIter Drain".split())
COLLECTIONS = frozenset("slice Vec VecDeque HashSet BTreeSet HashMap BTreeMap str String".split())
PRIMITIVES = frozenset("bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize".split())

MEMBERS: dict[str, Table] = {
    "tuple": {},
    **dict.fromkeys(POINTERS, _POINTER),
    **dict.fromkeys((*ITERATORS, "IntoIterator"), _ITERATOR),
    **dict.fromkeys("slice HashSet BTreeSet IndexSet BinaryHeap VecDeque LinkedList".split(), _SEQUENCE),
    **dict.fromkeys("HashMap BTreeMap IndexMap".split(), _MAPPING),
    **dict.fromkeys(("Rc", "Arc"), _POINTER | _all("downgrade", box("Weak", _T))),
    "Vec": {**_SEQUENCE, TARGET: box("slice", _T), **_all("remove", _T)},
    "Option": {
        **_UNWRAPPED,
        **_all("map", _option(ANY), _MAP),
        **_all("insert get_or_insert get_or_insert_with", _T),
    },
    "Result": {
        **_UNWRAPPED,
        ".Err.0": _U,
        **_all("map", box("Result", ANY, _U), _MAP),
        **_all("map_err", box("Result", _T, ANY), function(ANY, _U)),
        **_all("ok", _option(_T)),
        **_all("err", _option(_U)),
        **_all("unwrap_err expect_err", _U),
    },
    "Poll": {".Ready.0": _T, **_all("map", box("Poll", ANY), _MAP)},
    "Pin": {**_POINTER, **_all("as_ref as_mut", _SAME), **_all("get_mut get_ref get_unchecked_mut", _T)},
    "Cow": {**_POINTER, **_all("into_owned to_mut", _T)},
    "NonNull": _all("as_ref as_mut", _T) | _all("as_ptr", _RAW),
    "pointer": {
        **_all("add sub offset cast_mut cast_const", _SAME),
        **_all("as_ref as_mut", _option(_T)),
        **_all("read", _T),
    },
    "UnsafeCell": _all("get", _RAW) | _all("get_mut into_inner", _T),
    "Weak": _all("upgrade", _option(box("Rc", _T))),
    **dict.fromkeys(("Cell", "RefCell"), _all("get get_mut take replace into_inner borrow borrow_mut", _T)),
    # Libraries differ in whether taking a lock can fail or must be awaited, so a guard allows for each.
    **dict.fromkeys(("Mutex", "RwLock"), _all("lock try_lock read write get_mut into_inner", _GUARDED)),
    "Guard": {
        TARGET: _T,
        ".?": _SAME,
        ".Ok.0": _SAME,
        OUTPUT: _SAME,
        **_all("unwrap expect unwrap_or_else", _SAME),
    },
    **dict.fromkeys(("OnceCell", "OnceLock"), _all("get get_mut", _option(_T)) | _all("get_or_init", _T)),
    "Receiver": {**_all("recv try_recv recv_timeout", box("Result", _T)), ITEM: _T},
    **dict.fromkeys(("Entry", "OccupiedEntry", "VacantEntry"), _ENTRY),
    **{name: {OUTPUT: _T} for name in ("Future", "BoxFuture")},
    "Into": _all("into", _T),
    "AsRef": _all("as_ref", _T),
    "AsMut": _all("as_mut", _T),
    "Borrow": _all("borrow", _T),
    "str": _TEXT,
    "String": {**_TEXT, TARGET: _STR},
    "PathBuf": {TARGET: box("Path")},
}
# Of traits that are usually derived, or that every type has.
UNIVERSAL = {
    **_all("clone to_owned", _SAME),
    **_all("to_string", box("String")),
    **_all("into try_into", None),
}
# Methods that only call a trait of the receiver's type, or of the target's: its name, and its method.
CONVERSIONS = {"to_string": ("Display", "fmt"), "parse": ("FromStr", "from_str"), "into": ("From", "from")}
GENERICS = dict.fromkeys("Peekable Rev Fuse Cloned Copied".split(), "first")
CONSTRUCTORS = frozenset("new default from with_capacity from_iter".split())

# By the last two segments of their paths.
FUNCTIONS: Table = {
    **{
        f"{name}.new": native(box(name, ANY), ANY)
        for name in "Box Rc Arc Pin Cell RefCell UnsafeCell Mutex RwLock ManuallyDrop".split()
    },
    **_all("Rc.clone Arc.clone Clone.clone mem.take mem.replace Pin.new_unchecked", ANY, ANY),
    **_all("hint.black_box test.black_box criterion.black_box convert.identity", ANY, ANY),
    **_all("Box.into_raw Arc.into_raw Arc.as_ptr", box("pointer", ANY), _any_iterable(ANY)),
    **_all("Box.from_raw Arc.from_raw", box("Box", ANY), _any_iterable(ANY)),
    **_all("NonNull.from", box("NonNull", ANY), ANY),
    **_all("Box.pin", box("Pin", ANY), ANY),
    **_all("Rc.downgrade Arc.downgrade", box("Weak", ANY), _any_iterable(ANY)),
    **_all("iter.once iter.repeat", _iterator(ANY), ANY),
    **_all("Poll.Ready", box("Poll", ANY), ANY),
}

STANDARD_CRATES = frozenset(("std", "core", "alloc", "proc_macro"))
PRELUDE = PRIMITIVES | frozenset(
    """Box Vec String Option Result Some None Ok Err drop size_of align_of Clone Copy Default Drop Send Sync
    Sized Iterator IntoIterator DoubleEndedIterator ExactSizeIterator Extend FromIterator From Into TryFrom
    TryInto AsRef AsMut ToOwned ToString PartialEq Eq PartialOrd Ord Future
    assert assert_eq assert_ne debug_assert debug_assert_eq debug_assert_ne cfg concat dbg env eprint eprintln
    file format format_args include include_bytes include_str line matches module_path option_env panic print
    println stringify thread_local todo unimplemented unreachable vec write writeln compile_error""".split()
)
COMMON_METHODS = frozenset(
    [name for table in (*MEMBERS.values(), UNIVERSAL) for name in table]
    + """len is_empty push push_str contains contains_key extend clear fmt eq ne cmp partial_cmp hash is_some
    is_none is_ok is_err starts_with ends_with join count sum flush write_all write_str send load store
    flatten truncate reserve capacity swap sort kind poll""".split()
)
