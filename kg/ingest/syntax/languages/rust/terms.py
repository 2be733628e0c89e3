"""What Rust's reader and rules agree on: marked names, hooks and interface keys.

A *scope* holds items: the file (""), an inline module, a block, an enum or a trait.
"""

# One name can mean three things, so a mark after it says which. A field's name starts with a dot.
TYPES, VALUES, MACROS = "::", "", "!"
ITEM, OUTPUT, TARGET = "Item::", "Output::", "Target::"  # what `for`, `.await` and `Deref` give
ELEMENT, POINTEE = "[]::", "*::"  # what indexing gives, and `*` on a raw pointer
BLANKET = "*"  # stands for the type's name in `impl<T> Trait for T`
# How a value is held. Where a call knows that of its receiver, it follows the method's name, after HELD.
OWNED, SHARED, MUTABLE, HELD = "", "&", "&mut", " on "
RUNS = "runs"  # the kind of a box that holds the method which a call on it runs

# Hooks, and their arguments.
PATH = 0  # scope, segments, mark
ASSOCIATED = 1  # type, marked name, trait: `<Type as Trait>::name`
STORED = 2  # key: the expression under `facts.value_key`, which is worked out once
ARGUMENT = 3  # closure type, position
COMPLETED = 4  # declared type with `_` in it, value
SPECIALISED = 5  # function, type arguments
FILE = 6  # folder of the inline modules around it, name, `#[path]`s: `mod name;`
DISPATCHED = 7  # trait, name, first argument: `Trait::name(argument)`
CONVERTED = 8  # receiver, name, target type: a RUNS box if the library passes the call on, else the receiver

# Interface keys of a source file.
FILES = "files"  # for each `mod name;`: scope, whether `#[macro_use]`, arguments of FILE
MODULES = "modules"  # the scopes in which a trait may be defined or imported
MACRO_CRATES = "macro crates"  # those of `#[macro_use] extern crate`
# Of a manifest. A dependency is (folder or None, whether the workspace declares it).
LIBRARY = "library"  # name, root file
DEPENDENCY, SHARED_DEPENDENCY, PATCH = "dependency ", "workspace dependency ", "patch "

IMPL_MEMBER, TRAIT_IMPLS, TRAIT_METHOD, MACRO = PROVIDED = "m ", "t ", "d ", "! "


def scope_key(scope: str) -> str:
    """The scope around it, whether it is a block, and whether it has `#[macro_use]`."""
    return "s " + scope


def item_key(scope: str, marked: str) -> str:
    """(is public, expression) for each definition: `cfg` allows several."""
    return f"i {scope} {marked}"


def use_key(scope: str, name: str) -> str:
    """(is public, path) for each import of the name, or with `*` for each glob."""
    return f"u {scope} {name}"


def crate_key(name: str) -> str:
    """The crate that `extern crate` gives this name."""
    return "c " + name


def field_key(owner: str, field: str) -> str:
    """Its type. A field is `.name`, `.0` or `.Variant.name`."""
    return f"f {owner} {field}"


def supertraits_key(trait: str) -> str:
    """Only traits have this entry."""
    return "b " + trait


def impl_key(impl: str) -> str:
    """Its trait, and the names of its type parameters. Its type is STORED under the same key."""
    return "h " + impl


def impl_of_key(method: str) -> str:
    """The trait impl that a method is in."""
    return "o " + method


def receiver_key(method: str) -> str:
    """How a trait impl's method holds its `self`, unless it owns it."""
    return "r " + method


def gated_key(scope: str, name: str) -> str:
    """Present if a `cfg` is on an import of the name or, with no scope, on the method with this key."""
    return f"g {scope} {name}"


def forwards_key(method: str) -> str:
    """Present if a trait's method calls its own name on `self` or its type, which so has its own."""
    return "w " + method


def impl_member_key(type_name: str, marked: str) -> str:
    """(impl, expression, whether it takes `self`) for each member of that name."""
    return f"{IMPL_MEMBER}{type_name} {marked}"


def trait_impls_key(type_name: str) -> str:
    """The trait impls for types of that name."""
    return TRAIT_IMPLS + type_name


def trait_method_key(name: str) -> str:
    """The traits that declare a function of that name."""
    return TRAIT_METHOD + name


def macro_key(name: str) -> str:
    """(scope, symbol, whether `#[macro_export]`) for each `macro_rules!` of that name."""
    return MACRO + name
