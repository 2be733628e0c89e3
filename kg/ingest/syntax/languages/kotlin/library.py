"""Kotlin's standard library: its names for the JVM's types, its extensions and its functions."""

from kg.ingest.syntax.languages.java.descriptions import Library
from kg.ingest.syntax.languages.java.library import JDK, WRAPPERS

PRIMITIVES = {kind.capitalize(): kind for kind in WRAPPERS}
TYPE_NAMES = {
    **{name: name for name in JDK.types},
    **{
        "Mutable" + name: name
        for name in "Iterable Iterator ListIterator Collection List Set Map Entry".split()
    },
    **PRIMITIVES,
    "Any": "Object",
    "Array": "[]",
    "Nothing": "unknown",
}

EXTENSIONS = Library(
    """
T
  let use(Fn<T,R>): R
  run(Fn<This<T>,R>): R
  apply(Fn<This<T>,?>): T
  also takeIf takeUnless(Fn<T,?>): T
  to(B): Pair<T,B>
  withLock(Fn<R>): R
  javaClass: Class<T>
Iterable|[]<T>
  forEach(Fn<T,?>)
  forEachIndexed(Fn<int,T,?>)
  any all none(Fn<T,?>): boolean
  count indexOfFirst indexOfLast(Fn<T,?>): int
  sumOf maxOf minOf firstNotNullOf firstNotNullOfOrNull(Fn<T,R>): R
  first last single find findLast firstOrNull lastOrNull singleOrNull(Fn<T,?>): T
  maxBy minBy maxByOrNull minByOrNull(Fn<T,?>): T
  getOrNull getOrElse elementAt random removeFirstOrNull removeLastOrNull max min maxOrNull minOrNull: T
  filter filterNot takeWhile dropWhile sortedBy sortedByDescending distinctBy onEach(Fn<T,?>): List<T>
  removeAll retainAll sortBy sortByDescending(Fn<T,?>)
  filterIndexed(Fn<int,T,?>): List<T>
  filterIsInstance(): List<R>
  toList toMutableList asList filterNotNull distinct sorted sortedWith reversed asReversed: List<T>
  take takeLast drop dropLast shuffled slice minus: List<T>
  plus(Iterable<T>): List<T>
  plus(T): List<T>
  toSet toMutableSet toHashSet toSortedSet union intersect subtract: Set<T>
  toTypedArray copyOf: []<T>
  asSequence: Sequence<T>
  asIterable: Iterable<T>
  map mapNotNull(Fn<T,R>): List<R>
  mapIndexed mapIndexedNotNull(Fn<int,T,R>): List<R>
  mapTo mapNotNullTo filterTo flatMapTo toCollection(C,Fn<T,?>): C
  flatMap(Fn<T,Iterable<R>>): List<R>
  fold(R,Fn<R,T,R>): R
  reduce(Fn<T,T,T>): T
  groupBy(Fn<T,K>): Map<K,List<T>>
  associateBy(Fn<T,K>): Map<K,T>
  associateWith(Fn<T,V>): Map<T,V>
  associate(Fn<T,Pair<K,V>>): Map<K,V>
  partition(Fn<T,?>): Pair<List<T>,List<T>>
  zip(Iterable<R>): List<Pair<T,R>>
  chunked windowed: List<List<T>>
  withIndex: Iterable<IndexedValue<T>>
  joinToString joinTo(?,?,?,?,?,?,Fn<T,?>): String
  isEmpty isNotEmpty isNullOrEmpty contains: boolean
  lastIndex indexOf: int
  indices: IntRange
Sequence<T>
  filter filterNot takeWhile dropWhile sortedBy distinctBy onEach(Fn<T,?>): Sequence<T>
  map mapNotNull(Fn<T,R>): Sequence<R>
Set<T>
  plus(Iterable<T>): Set<T>
  plus(T): Set<T>
  minus: Set<T>
  orEmpty ifEmpty: Set<T>
Collection<T>
  orEmpty ifEmpty: List<T>
Iterable<Iterable<T>>
  flatten: List<T>
Iterable|[]<Pair<K,V>>
  toMap: Map<K,V>
Iterator<T>
  iterator(): Iterator<T>
Map<K,V>
  iterator(): Iterator<Entry<K,V>>
  forEach any all none count(Fn<Entry<K,V>,?>)
  getValue getOrPut getOrElse: V
  filter filterNot onEach(Fn<Entry<K,V>,?>): Map<K,V>
  filterKeys(Fn<K,?>): Map<K,V>
  filterValues(Fn<V,?>): Map<K,V>
  map mapNotNull(Fn<Entry<K,V>,R>): List<R>
  flatMap(Fn<Entry<K,V>,Iterable<R>>): List<R>
  mapValues(Fn<Entry<K,V>,R>): Map<K,R>
  mapKeys(Fn<Entry<K,V>,R>): Map<R,V>
  toMap toMutableMap toSortedMap orEmpty plus minus: Map<K,V>
  toList: List<Pair<K,V>>
  isNotEmpty: boolean
CharSequence
  get first last single: char
  iterator(): Iterator<char>
  lowercase uppercase trimIndent trimMargin trimStart trimEnd removePrefix removeSuffix orEmpty: String
  substringBefore substringAfter substringBeforeLast substringAfterLast replaceFirstChar ifEmpty: String
  take drop takeLast dropLast padStart padEnd: String
  lines: List<String>
  isNotEmpty isNotBlank isNullOrEmpty isNullOrBlank toBoolean: boolean
  toInt toIntOrNull lastIndex: int
  toLong toLongOrNull: long
  toByteArray: []<byte>
Number|char
  toInt code: int
  toLong: long
  toByte: byte
  toChar: char
  toFloat: float
  toDouble: double
int
  until downTo rangeTo: IntRange
  coerceAtLeast coerceAtMost coerceIn: int
long
  coerceAtLeast coerceAtMost coerceIn: long
IntRange
  step: IntRange
""",
    extensions=True,
)

FUNCTIONS = Library("""
kotlin
  listOf mutableListOf arrayListOf listOfNotNull emptyList(T...): List<T>
  setOf mutableSetOf hashSetOf linkedSetOf sortedSetOf emptySet(T...): Set<T>
  mapOf mutableMapOf hashMapOf linkedMapOf sortedMapOf emptyMap(Pair<K,V>...): Map<K,V>
  arrayOf emptyArray(T...): []<T>
  arrayOfNulls(?): []<T>
  sequenceOf emptySequence(T...): Sequence<T>
  generateSequence(T,Fn<T,T>): Sequence<T>
  Pair(A,B): Pair<A,B>
  ByteArray byteArrayOf: []<byte>
  IntArray intArrayOf: []<int>
  CharArray charArrayOf: []<char>
  buildString(Fn<This<StringBuilder>,?>): String
  buildList(Fn<This<List<T>>,?>): List<T>
  buildSet(Fn<This<Set<T>>,?>): Set<T>
  buildMap(Fn<This<Map<K,V>>,?>): Map<K,V>
  with(T,Fn<This<T>,R>): R
  run(Fn<R>): R
  synchronized withContext runBlocking coroutineScope(?,Fn<R>): R
  lazy(?,Fn<T>): Lazy<T>
  repeat(int,Fn<int,?>)
  require check(?,Fn<?>)
  requireNotNull checkNotNull assertNotNull(T,?): T
  assertIs assertFailsWith assertThrows mockk mock(?...): T
  minOf maxOf(T...): T
""").types["kotlin"]

# A library type that is not described may well have a member of such a name.
COMMON_NAMES = frozenset((*JDK.names, *EXTENSIONS.names))
