"""Common library types, as `library` describes them. A type lists all its bases that are here."""

from kg.ingest.syntax.languages.java.descriptions import Library

# Each primitive type with its wrapper. The numbers come in the order in which they widen.
WRAPPERS = {
    "byte": "Byte",
    "short": "Short",
    "char": "Character",
    "int": "Integer",
    "long": "Long",
    "float": "Float",
    "double": "Double",
    "boolean": "Boolean",
}

JDK = Library("""
Object
  toString(): String
  hashCode(): int
  equals(?): boolean
  getClass(): Class<?>
  clone finalize notify notifyAll wait()
Serializable|Cloneable
AutoCloseable
  close()
Closeable AutoCloseable
Comparable<E>
  compareTo(E): int
CharSequence
  length(): int
  charAt(?): char
  subSequence: CharSequence
Appendable
  append: Appendable
String CharSequence Comparable<String> Serializable
  substring trim strip toLowerCase toUpperCase replace replaceAll replaceFirst concat intern: String
  format formatted valueOf join repeat: String
  indexOf lastIndexOf compareToIgnoreCase codePointAt: int
  isEmpty isBlank contains startsWith endsWith matches equalsIgnoreCase regionMatches: boolean
  split: []<String>
  toCharArray: []<char>
  getBytes: []<byte>
StringBuilder CharSequence Appendable Serializable
  append appendCodePoint insert delete deleteCharAt reverse replace: StringBuilder
  substring: String
  indexOf: int
  setLength
Number Serializable
  intValue: int
  byteValue: byte
  shortValue: short
  longValue: long
  floatValue: float
  doubleValue: double
Byte|Short|Float Number Comparable<?>
Integer Number Comparable<Integer>
  parseInt compare MAX_VALUE MIN_VALUE: int
  valueOf: Integer
  toString toHexString: String
Long Number Comparable<Long>
  parseLong MAX_VALUE MIN_VALUE: long
  valueOf: Long
  toString toHexString: String
Double Number Comparable<Double>
  parseDouble NaN: double
  valueOf: Double
BigDecimal|BigInteger Number Comparable<?>
Character Comparable<Character> Serializable
Boolean Comparable<Boolean> Serializable
  parseBoolean booleanValue: boolean
  valueOf TRUE FALSE: Boolean
int
  and or xor shl shr ushr inv(int): int
long
  and or xor shl shr ushr inv(long): long
Math
  min max abs(T...): T
System
  currentTimeMillis nanoTime: long
  getProperty getenv lineSeparator: String
Enum Comparable<?> Serializable
  name(): String
  ordinal(): int
Throwable Serializable
  getMessage getLocalizedMessage(): String
  getCause(): Throwable
Exception|Error Throwable
RuntimeException|IOException Exception
IllegalArgumentException|IllegalStateException|UnsupportedOperationException RuntimeException
Type
ParameterizedType Type
  getRawType getOwnerType: Type
  getActualTypeArguments: []<Type>
WildcardType Type
  getUpperBounds getLowerBounds: []<Type>
GenericArrayType Type
  getGenericComponentType: Type
File Comparable<File> Serializable
  toPath: Path
  getName getPath getAbsolutePath: String
  getParentFile getAbsoluteFile: File
Path Iterable<Path> Comparable<Path>
  toFile: File
  resolve getParent getFileName normalize toAbsolutePath of: Path
Paths
  get: Path
Charset Comparable<Charset>
  name displayName: String
  forName defaultCharset: Charset
StandardCharsets
  UTF_8 US_ASCII ISO_8859_1: Charset
InputStream|OutputStream|Reader Closeable
Writer Closeable Appendable
FileInputStream|ByteArrayInputStream|BufferedInputStream InputStream
FileOutputStream|ByteArrayOutputStream|BufferedOutputStream OutputStream
StringReader|FileReader|InputStreamReader|BufferedReader Reader
StringWriter|FileWriter|OutputStreamWriter|BufferedWriter|PrintWriter Writer
Class<E> Type Serializable
  cast newInstance: E
  getName getSimpleName getCanonicalName: String
  getEnumConstants: []<E>
  getSuperclass getComponentType forName: Class<?>
  isInstance isAssignableFrom isArray isInterface isPrimitive: boolean
[]<E> Serializable Cloneable
  length size: int
  clone(): []<E>
  iterator(): Iterator<E>
  get component1 component2 component3: E
Iterable<E>
  iterator(): Iterator<E>
  forEach(Fn<E,?>)
Iterator<E>
  next(): E
  hasNext(): boolean
  remove()
  forEachRemaining(Fn<E,?>)
ListIterator<E> Iterator<E>
  previous(): E
Enumeration<E>
  nextElement(): E
Collection<E> Iterable<E>
  size(): int
  isEmpty(): boolean
  add remove contains addAll removeAll retainAll containsAll(?): boolean
  clear()
  removeIf(Fn<E,?>): boolean
  stream parallelStream(): Stream<E>
  toArray(T): T
List<E> Collection<E>
  get remove(int): E
  set(int,E): E
  add addAll(int,?)
  getFirst getLast removeFirst removeLast component1 component2 component3(): E
  indexOf lastIndexOf(?): int
  subList reversed: List<E>
  listIterator: ListIterator<E>
  sort(Fn<E,E,?>)
  replaceAll(Fn<E,E>)
  of(T...): List<T>
  copyOf(Iterable<T>): List<T>
Set<E> Collection<E>
  of(T...): Set<T>
  copyOf(Iterable<T>): Set<T>
SortedSet<E> Set<E>
  first last(): E
  headSet tailSet subSet: SortedSet<E>
NavigableSet<E> SortedSet<E>
  floor ceiling higher lower pollFirst pollLast: E
Queue<E> Collection<E>
  peek poll element remove(): E
  offer(E): boolean
BlockingQueue<E> Queue<E>
  take poll: E
Deque<E> Queue<E>
  pop getFirst getLast peekFirst peekLast pollFirst pollLast removeFirst removeLast(): E
  push addFirst addLast(E)
  descendingIterator(): Iterator<E>
AbstractCollection<E> Collection<E>
AbstractList<E> List<E> AbstractCollection<E>
AbstractSet<E> Set<E> AbstractCollection<E>
ArrayList|Vector|CopyOnWriteArrayList<E> AbstractList<E> Serializable Cloneable
Stack<E> Vector<E>
  pop peek push: E
LinkedList<E> AbstractList<E> Deque<E> Serializable Cloneable
ArrayDeque<E> Deque<E> Serializable
PriorityQueue|ConcurrentLinkedQueue<E> Queue<E> Serializable
LinkedBlockingQueue|ArrayBlockingQueue<E> BlockingQueue<E> Serializable
HashSet|EnumSet|CopyOnWriteArraySet<E> AbstractSet<E> Serializable Cloneable
LinkedHashSet<E> HashSet<E>
TreeSet<E> NavigableSet<E> AbstractSet<E> Serializable
Map<K,V>
  get remove(?): V
  put putIfAbsent getOrDefault replace(K,V): V
  computeIfAbsent(K,Fn<K,V>): V
  compute computeIfPresent(K,Fn<K,V,V>): V
  merge(K,V,Fn<V,V,V>): V
  forEach replaceAll(Fn<K,V,?>)
  keySet keys(): Set<K>
  values(): Collection<V>
  entrySet entries(): Set<Entry<K,V>>
  size(): int
  isEmpty(): boolean
  containsKey containsValue(?): boolean
  putAll(?)
  clear()
  of(A,B,?...): Map<A,B>
Entry<K,V>
  getKey component1(): K
  getValue setValue component2: V
SortedMap<K,V> Map<K,V>
  firstKey lastKey(): K
  headMap tailMap subMap: SortedMap<K,V>
NavigableMap<K,V> SortedMap<K,V>
  firstEntry lastEntry floorEntry ceilingEntry: Entry<K,V>
AbstractMap|ConcurrentMap<K,V> Map<K,V>
HashMap|EnumMap|IdentityHashMap|WeakHashMap|Hashtable<K,V> AbstractMap<K,V> Serializable Cloneable
LinkedHashMap<K,V> HashMap<K,V>
TreeMap<K,V> NavigableMap<K,V> AbstractMap<K,V> Serializable
ConcurrentHashMap<K,V> ConcurrentMap<K,V> AbstractMap<K,V> Serializable
Optional<E>
  get orElse orElseGet orElseThrow: E
  isPresent isEmpty: boolean
  ifPresent(Fn<E,?>)
  ifPresentOrElse(Fn<E,?>,?)
  filter(Fn<E,?>): Optional<E>
  or: Optional<E>
  map(Fn<E,R>): Optional<R>
  flatMap(Fn<E,R>): R
  stream: Stream<E>
  of ofNullable(T): Optional<T>
Stream<E> AutoCloseable
  filter peek takeWhile dropWhile(Fn<E,?>): Stream<E>
  sorted(Fn<E,E,?>): Stream<E>
  distinct limit skip parallel sequential: Stream<E>
  map(Fn<E,R>): Stream<R>
  flatMap(Fn<E,Stream<R>>): Stream<R>
  forEach forEachOrdered mapToInt mapToLong mapToDouble(Fn<E,?>)
  anyMatch allMatch noneMatch(Fn<E,?>): boolean
  findFirst findAny: Optional<E>
  min max reduce(Fn<E,E,E>): Optional<E>
  reduce(R,Fn<R,E,R>): R
  collect(Collector<E,?,R>): R
  toList: List<E>
  toArray: []<E>
  iterator: Iterator<E>
  count: long
  of(T...): Stream<T>
  concat(Stream<T>,Stream<T>): Stream<T>
Collector<E,A,R>
Collectors
  toList toUnmodifiableList(): Collector<T,?,List<T>>
  toSet toUnmodifiableSet(): Collector<T,?,Set<T>>
  joining: Collector<?,?,String>
  groupingBy(Fn<T,K>): Collector<T,?,Map<K,List<T>>>
  toMap(Fn<T,K>,Fn<T,V>,?...): Collector<T,?,Map<K,V>>
Arrays
  asList(T...): List<T>
  stream([]<T>,?...): Stream<T>
  copyOf copyOfRange(T,?...): T
  sort([]<T>,Fn<T,T,?>)
  toString: String
Collections
  unmodifiableList synchronizedList(Iterable<T>): List<T>
  unmodifiableSet synchronizedSet(Iterable<T>): Set<T>
  unmodifiableCollection(Iterable<T>): Collection<T>
  unmodifiableMap synchronizedMap(Map<K,V>): Map<K,V>
  singletonList emptyList(T): List<T>
  singleton emptySet(T): Set<T>
  singletonMap emptyMap(K,V): Map<K,V>
  min max sort(Iterable<T>,Fn<T,T,?>): T
Objects
  requireNonNull requireNonNullElse(T,?): T
  equals isNull nonNull: boolean
  hash hashCode: int
  toString: String
ThreadLocal|AtomicReference|WeakReference|SoftReference|Future<E>
  get getAndSet: E
CompletableFuture<E> Future<E>
  join: E
  thenApply thenApplyAsync(Fn<E,R>,?): CompletableFuture<R>
  thenCompose(Fn<E,R>): R
  thenAccept(Fn<E,?>)
  supplyAsync(Fn<T>,?): CompletableFuture<T>
  completedFuture(T): CompletableFuture<T>
Runnable
  * run()
Callable<R>
  * call(): R
Supplier<R>
  * get(): R
Consumer<A>
  * accept(A)
BiConsumer<A,B>
  * accept(A,B)
Predicate<A>
  * test(A): boolean
  and or negate(Fn<A,?>): Predicate<A>
BiPredicate<A,B>
  * test(A,B): boolean
Function<A,R>
  * apply(A): R
  andThen(Fn<R,T>): Function<A,T>
BiFunction<A,B,R>
  * apply(A,B): R
UnaryOperator<A> Function<A,A>
BinaryOperator<A> BiFunction<A,A,A>
ToIntFunction<A>
  * applyAsInt(A): int
Comparator<A>
  * compare(A,A): int
  reversed: Comparator<A>
  thenComparing(Fn<A,?>): Comparator<A>
  comparing comparingInt comparingLong comparingDouble(Fn<T,?>,?): Comparator<T>
Sequence<E> Iterable<E>
IntRange Iterable<int>
Lazy<E>
  getValue: E
Pair<A,B> Serializable
  getFirst component1: A
  getSecond component2: B
IndexedValue<E>
  getIndex component1: int
  getValue component2: E
KClass<E>
  getJava: Class<E>
AtomicInteger Number
  get incrementAndGet getAndIncrement decrementAndGet: int
AtomicLong Number
  get incrementAndGet getAndIncrement decrementAndGet: long
AtomicBoolean Serializable
  get getAndSet compareAndSet: boolean
AtomicIntegerArray Serializable
  get length: int
AtomicLongArray Serializable
  get: long
  length: int
Calendar Comparable<Calendar> Serializable Cloneable
  get: int
  getTimeInMillis: long
GregorianCalendar Calendar
JpaRepository|CrudRepository|ListCrudRepository|MongoRepository<E,K>
  findById: Optional<E>
  findAll findAllById saveAll: List<E>
  save saveAndFlush getReferenceById: E
Mockito
  mock(Class<T>,?): T
  spy verify(T,?): T
Assertions|Assert
  assertThrows assertInstanceOf(Class<T>,?...): T
""")
