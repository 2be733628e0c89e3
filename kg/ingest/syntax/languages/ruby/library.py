"""The names that Ruby itself defines."""

# A project that reopens one of these has not made it its own.
CORE_CLASSES = frozenset(
    """
    Array BasicObject Class Comparable Date DateTime Dir Enumerable Enumerator Exception FalseClass File
    Float Hash IO Integer Kernel Method Module NilClass Numeric Object Pathname Proc Process Range Regexp
    Set StandardError String Struct Symbol Thread Time TrueClass
    """.split()
)
SAME_OBJECT = frozenset(("clone", "dup", "freeze", "itself", "tap"))
# What every object, or every class, answers.
KERNEL = SAME_OBJECT | frozenset(
    """
    Array Float Hash Integer String __dir__ __method__ __send__ abort alias_method ancestors at_exit attr
    attr_accessor attr_reader attr_writer autoload binding block_given? caller catch class class_eval
    const_defined? const_get const_set define_method define_singleton_method enum_for eql? equal? eval exec
    exit extend fail fork format frozen? gets hash include inspect instance_eval instance_exec
    instance_methods instance_of? instance_variable_defined? instance_variable_get instance_variable_set
    is_a? kind_of? lambda load loop method method_defined? module_eval module_function nil? object_id open p
    pp prepend print printf private private_class_method private_constant proc protected public public_send
    puts raise rand remove_method require require_relative respond_to? send singleton_class sleep spawn
    sprintf superclass system then throw to_enum to_s trap undef_method warn
    """.split()
)
CORE_METHODS = KERNEL | frozenset(
    """
    all? any? append begin between? bytesize call capitalize chars chomp clear close collect compact concat
    count delete delete_if detect dig downcase drop each each_char each_cons each_index each_key each_line
    each_pair each_slice each_value each_with_index each_with_object empty? encode encoding end end_with?
    fetch filter filter_map find find_all first flat_map flatten force_encoding grep group_by gsub gsub!
    has_key? include? index inject insert join key? keys last length lines lstrip map map! match match? max
    max_by merge merge! message min min_by name negative? new next none? one? partition pop positive? push
    read reduce reject reject! replace reverse reverse_each round rstrip scan select select! shift size
    slice sort sort_by source split start_with? strip sub sub! sum take times to_a to_f to_h to_i to_json
    to_proc to_set to_str to_sym tr transform_keys transform_values uniq unshift upcase update values
    values_at with_index write zero? zip
    """.split()
)
