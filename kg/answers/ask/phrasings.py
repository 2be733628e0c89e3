"""The ways in which people word each form of question, as patterns."""

KINDS = "function|method|class|struct|interface|trait|enum|constant|variable|property"
HERE = (
    r"(?:(?:this|the|our|my)(?: whole| entire)? (?:repo|repository|code ?base|project|workspace|code|app"
    r"|application|library|tool|program)|here|it|this|we|everything|anything)"
)


WORDS = {
    "A": r"(?P<subject>.{1,200}?)",
    "B": r"(?P<other>.{1,200}?)",
    "HERE": HERE,
    "WHO": r"(?:who|what|(?:which|what|how many)(?: other)? \w+(?: of HERE)?"
    r"|(?:does|do|is) any\w+(?: code)?"
    r"|(?:\w+ )?(?:that|which))(?: else| all| still)?",
    "ARE": r"(?:is|are|was|were|does|do|did|gets?|has|have)",
    "WILL": r"(?:will|would|could|might|may|can|does|do|is going to|is|are)",
    "I": r"(?:i|we|you|one|someone)",
    "USES": r"(?:call|use|invoke|reference|import|need|require|consume|instantiate|construct|trigger)s?"
    r"|calling|using|importing|depend(?:s|ing)? (?:up)?on|rel(?:y|ies) (?:up)?on|refers? to|makes? use of",
    "USED": r"called|used|invoked|referenced|imported|instantiated|needed",
    "EXTENDS": r"inherits?(?: from)?|extends?|subclass(?:es)?|implements?|overrides?|derives? from|embeds?",
    "LINKS": r"(?P<verb>calls?|invokes?|uses?|imports?|depends? (?:up)?on|rel(?:y|ies) (?:up)?on|needs?"
    r"|requires?|reach(?:es)?|references?|talks? to|leads? to|gets? to|ends? up calling|EXTENDS)",
    "CHANGE": r"(?:chang|modif|edit|touch|alter|updat|rewrit|break|refactor|remov|delet|renam|mov|drop"
    r"|replac|upgrad)(?:e|es|ed|ing|ping|ped|y|ying|ied|ies|s)?",
    "RESHAPE": r"(?P<verb>remov|delet|drop|get rid of|renam|mov|split|extract|inlin|refactor|simplif)"
    r"(?:e|ed|ing|y|ped|ting)?",
    "HURT": r"break|breaks|fail|fails|affected|impacted|happens?|go wrong|stop working|at risk|changes?",
    "DEAD": r"unused|dead(?: code)?|(?:never|not|no longer) (?:USED)(?: anywhere)?",
    "DEFINED": r"defined|declared|located|implemented|found|lives?|comes? from",
    "MINE": r"(?:my|our|this|these|the)(?: current| present| uncommitted| local| pending)? "
    r"(?:changes?|edits?|diff|patch)",
    "SURE": r",? (?:right|correct|is it not|is not it|does not it|yes|no)",
    "KIND": KINDS,
}
# A form, what the question takes for granted, and its wordings. The first that fits the whole question wins.
RULES = (
    (
        "priorities",
        "",
        r"(?:what|which)\b.{0,40} (?:fix|fixed|tackle|address|work on) (?:first|next)"
        r"|what is (?:next|(?:the )?most (?:urgent|pressing)(?: \w+)?)",
    ),
    (
        "missing",
        "",
        r"what (?:still )?(?:needs|remains) to be (?:done|implemented|built)|what functionality is missing",
    ),
    ("implemented", "", r"what (?:functionality|capabilities) (?:does|do) HERE (?:provide|have|offer)"),
    ("commands", "", r"how are (?:the )?(?P<subject>tests) run"),
    ("impact", "", r"if {A} (?:is |are )?(?:CHANGE),? what\b.*"),
    ("impact", "", r"what (?:USES) {A} and (?:WILL) (?:HURT)"),
    ("tested", "", r"is there (?:any )?test coverage (?:for|of) {A}"),
    ("callers", "", r"(?:any\w+ |(?:what are )?(?:all )?(?:the )?places (?:that|which) )(?:USES) {A}"),
    ("callers", "", r"in (?:which|what) \w+ (?:ARE) {A} (?:USED)"),
    ("relation", "", r"(?:is|are) {A} (?P<verb>using|calling|importing|depending on) {B}"),
    ("relation", "", r"(?:does|do) {A} have (?:a |any )?(?P<verb>dependenc)(?:y|ies) on {B}"),
    ("where", "", r"(?P<subject>\S+?)(?:'s)? definition"),
    (
        "commands",
        "",
        r"(?:(?:what|which) (?:are )?)?(?:the )?(?:available |cli |make |npm |build )*"
        r"(?:(?:sub)?commands|scripts|targets|tasks|entry ?points)(?: (?:are|can|do|does|exist"
        r"|available)\b.*)?",
    ),
    (
        "commands",
        "",
        r"(?:how|what command) (?:do I|can I|to|should I|do I use to) (?P<verb>run|build|test|lint|install"
        r"|start|format|compile)(?: HERE| (?:the |all )*(?P<subject>tests?|linter|test suite|server|docs))?"
        r"|what can I run",
    ),
    (
        "priorities",
        "",
        r"what (?:should|do|must|can|shall) I (?:need to |have to )?(?:fix|work on|do|tackle|improve"
        r"|address|prioriti[sz]e|refactor|clean up|focus on)(?: first| next| now)?"
        r"|what (?:to|needs(?: to be)?|should be) (?:fix|refactor)\w*(?: first| next)?|where should I"
        r" start fixing"
        r"|(?:what|which) (?:is|are) (?:broken|wrong(?: with HERE)?)|what needs (?:attention|work)(?:"
        r" first| most)?"
        r"|(?:(?:what|which|where) (?:is|are) )?(?:the |our )?(?:(?:top|biggest|main|worst|most \w+) )?"
        r"(?:priorit(?:y|ies)|problems?|issues?|tech(?:nical)? debt|thing to fix)",
    ),
    (
        "missing",
        "",
        r"(?:what|which \w+|anything) (?:(?:is|are) )?(?:still )?(?:missing|left(?: to \w+)?|lacking"
        r"|unfinished|incomplete|unimplemented|not (?:yet )?(?:implemented|done|finished))(?: yet)?(?:"
        r" from HERE)?"
        r"|is anything missing|what remains(?: to be done| to do)?|what (?:has|have) not been"
        r" (?:implemented|done).*"
        r"|(?:(?:what|where) are the |are there (?:any )?|any )?(?:gaps|todos?|stubs)|what are we missing",
    ),
    (
        "implemented",
        "",
        r"what (?:is|has been|have we) (?:already )?(?:implemented|built|done)(?: so far)?"
        r"|what (?:does|do|can) HERE (?:do|implement|provide|contain|offer)|what is(?: HERE(?: about| for)?)?"
        r"|(?:an? )?(?:overview|summary|tour)(?: of HERE)?|(?:explain|describe|summari[sz]e|about) HERE"
        r"|how (?:is|does) HERE (?:structured|organi[sz]ed|laid out|work)|where (?:do|should) I (?:start"
        r"|begin)"
        r"|(?:what (?:is|are) |explain |describe )?(?:the )?(?:main |overall |key )?"
        r"(?:architecture|structure|components|modules|features|parts)(?: of HERE)?"
        r"|(?:what|which) (?:features|requirements|components|modules|languages?) "
        r"(?:are (?:there|implemented|used)|exist|does HERE (?:have|use)|is HERE written in)",
    ),
    (
        "cycles",
        "",
        r".*\b(?:(?:circular|cyclic\w*) (?:dependenc|import)\w+|(?:import|dependency|any) cycles?)\b.*",
    ),
    (
        "unused",
        "",
        r"(?:(?:what|which)(?: \w+)? (?:is|are) |(?:is|are) there )?(?:any |the )?(?:DEAD)"
        r"(?: code| functions| symbols| methods| classes)?|what can (?:I|be) (?:safely )?(?:delete|remove)d?"
        r"|where is the dead code",
    ),
    (
        "hotspots",
        "",
        r"(?:what|which)(?: \w+)? (?:is |are |gets? )?change[sd]? (?:the )?most\b.*"
        r"|.*\b(?:hot ?spots|churn)",
    ),
    (
        "changes",
        "",
        r"what (?:has |have I |did I |was |is )?(?:changed?|new|different)"
        r"(?: since (?P<other>\S+)| in the (?P<verb>last|latest) commit)?",
    ),
    (
        "history",
        "",
        r"what (?:has )?(?:changed|happened) (?:recently|lately)|who (?:works on|wrote|maintains) HERE"
        r"|(?:what (?:is|are|was|were) )?(?:the )?(?:recent|latest|last) (?:commits?|changes|history)",
    ),
    (
        "impact",
        "",
        r"what (?:WILL|did) (?:MINE) (?:affect|break|impact|touch)|what did I break"
        r"|(?:what is )?(?:the )?(?:impact|risk|blast radius) of (?:MINE)|(?:is|are) (?:MINE) (?:safe|risky)"
        r"|did I break anything|what (?:is|are) (?:affected|impacted) by (?:MINE)",
    ),
    ("tested", "failing", r"why (?:ARE) {A} (?:fail|failing|broken|red|not pass(?:ing)?)"),
    ("tested", "untested", r"why (?:ARE) {A} (?:untested|not (?:tested|covered)|(?:have )?no tests)"),
    ("tested", "untested", r"{A} (?:(?:is|are) (?:untested|not tested)|has no tests)(?:SURE)?"),
    (
        "tested",
        "",
        r"(?:what|which|how many) tests? (?:\w+ )??(?:cover|exercise|call|test|check|verif[yi]|reach|use|hit"
        r"|for|should I run (?:for|after changing|if I change))(?:e?s)? {A}",
    ),
    (
        "tested",
        "",
        r"(?:(?:how(?: well)?|where) )?(?:ARE) {A} (?:been )?(?:well |fully )?(?:tested|covered(?: by .*)?"
        r"|verified|proven|certified|satisfied|met|(?:have )?(?:any |a )?(?:unit )?(?:tests?|test coverage))",
    ),
    ("tested", "", r"(?:ARE) {A} (?P<verb>pass(?:ing)?|green|work(?:ing)?)"),
    (
        "tested",
        "",
        r"(?:(?:is|are) there |do we have |where are )?(?:any |a |the )?(?:tests?|coverage|evidence|proof)"
        r" (?:for|of|covering) {A}",
    ),
    (
        "tested",
        "",
        r"(?:what|which)(?: (?P<subject>tests|checks|requirements))? (?:(?:is|are|has been) (?:proven"
        r"|verified|failing|passing|tested)|fails?)",
    ),
    (
        "refactor",
        "",
        r"(?:(?:can|could|should|may) I|is it (?:safe|ok|okay|possible) to|how (?:do|can|would|should) I"
        r"|how to|how hard is it to|I want to|what would it take to) (?:safely )?RESHAPE {A}(?: (?:to"
        r"|into) .*| safely)?",
    ),
    ("refactor", "", r"(?:can|could|should|is) {A} (?:be (?:safely )?|safe to )RESHAPE"),
    (
        "impact",
        "",
        r".*\b(?:HURT|need to \w+|have to \w+|risk|impact|what)\b.{0,30}?\b(?:if|when|after|by|of) "
        r"(?:I (?:were to )?)?(?:CHANGE) {A}",
    ),
    (
        "impact",
        "",
        r".*\b(?:HURT)\b.{0,30}?\b(?:if|when) {A} (?:(?:is|are|was|were|gets) )?(?:CHANGE|goes away|gone)",
    ),
    ("impact", "", r"(?:if|when) I (?:CHANGE) {A},? (?:what|which|who|will|would|does)\b.*"),
    (
        "impact",
        "",
        r"(?:what (?:is|are|would be) )?(?:the )?(?:impact|blast radius|consequences?|effects?|risks?)"
        r" (?:of|for) (?:(?:CHANGE) |(?:a )?changes? (?:to|in) )?{A}",
    ),
    (
        "impact",
        "",
        r"(?:what|which \w+|who) (?:WILL) (?:be )?(?:affected|impacted) by (?:(?:a )?changes? (?:to|in)"
        r" )?{A}",
    ),
    (
        "impact",
        "",
        r"(?:what )?(?:WILL) (?:(?:CHANGE)|a change (?:to|in)) {A} (?:affect|break|impact)(?: anything)?",
    ),
    (
        "impact",
        "",
        r"(?:(?:is it|how) (?:safe|risky|dangerous)(?: is it)? to|can I(?: safely)?) (?:CHANGE) {A}",
    ),
    ("history", "removed", r"(?:why|when) (?:ARE) {A} (?:been )?(?:removed|deleted|dropped)"),
    ("history", "removed", r"(?:who|why did I) (?:removed?|deleted?) {A}"),
    (
        "history",
        "",
        r"(?:when|why|how(?: often)?) (?:ARE) {A} (?:been |last |first |get )*(?P<verb>changed?|modified"
        r"|added|introduced|created|written|touched|edited|updated|evolved?|renamed)(?: last| over time|"
        r" recently)?",
    ),
    (
        "history",
        "",
        r"(?:who|(?:which|what) commits?) (?:has |last |first )*(?P<verb>changed|modified|wrote|added"
        r"|introduced|created|touched|edited|owns|maintains|authored|works? on|worked on) {A}(?: last)?",
    ),
    (
        "history",
        "",
        r"(?:what is )?(?:the )?(?:(?:git |change |commit )?(?:history|log)|(?:recent )?(?:changes|commits))"
        r" (?:of|for|to|in) {A}",
    ),
    (
        "history",
        "",
        r"(?:what (?:has )?(?:changed|happened) (?:in|to)|has|blame) {A}(?: (?:been )?changed)?"
        r"(?: recently| lately)?",
    ),
    (
        "security",
        "",
        r"(?:is|are|how secure is) {A} (?:secure|safe|vulnerable|exploitable)(?: (?:to|from|against) {B})?",
    ),
    (
        "security",
        "",
        r".*\b(?:security (?:\w+ )?(?:risks?|issues?|problems?|holes?|concerns?|review|audit|code|flaws?)"
        r"|security-\w+ code|vulnerabilit\w+|attack surface|(?:dangerous|unsafe|risky) (?:calls|functions"
        r"|code)"
        r"|(?:hard-?coded|leaked|committed|any) (?:secrets|credentials|passwords|api keys))"
        r"(?: (?:in|of|for|with) {A}|\b.*)",
    ),
    (
        "routes",
        "",
        r"(?:(?:what|which) (?:are )?)?(?:the )?(?:http |api |rest )?(?:routes|endpoints|urls)"
        r"(?: (?:are|exist|do|does)\b.*)?",
    ),
    (
        "routes",
        "",
        r"(?:WHO) (?:handles|serves) (?:the )?(?:route |endpoint )?(?P<subject>(?:[a-z]+ )?/\S*)(?: \w+)?",
    ),
    ("callers", "unused", r"why (?:ARE) {A} (?:DEAD)"),
    ("callers", "unused", r"(?:why does )?(?:nobody|nothing|no one) (?:USES) {A}(?:SURE)?"),
    ("callers", "unused", r"(?:is|are) {A} (?:DEAD)"),
    ("callers", "unused", r"(?:since |given that )?{A} (?:(?:is|are) (?:DEAD)|has no callers)(?:,.*|SURE)?"),
    ("subtypes", "", r"(?:WHO) (?:EXTENDS) {A}"),
    (
        "subtypes",
        "",
        r"(?:(?:what|where) are )?(?:the )?(?:subclasses|subtypes|implementations|implementers|overrides"
        r"|children) (?:of|for) {A}",
    ),
    ("callees", "", r"(?:what|which|who)(?: \w+)? (?:does|do) {A} (?:call|invoke)"),
    (
        "callees",
        "",
        r"(?:(?:what|which)(?: \w+)? (?:is|are|gets?) called (?:by|from|in)"
        r"|(?:what are )?(?:the )?(?:callees of|calls made by|functions called by)) {A}",
    ),
    (
        "dependencies",
        "",
        r"(?:what|which)(?: \w+){0,2} (?:does|do) {A} (?:depend on|use|import|need|require|rely on)",
    ),
    (
        "dependencies",
        "",
        r"(?:what are )?(?:the |our )?(?:external |third.party )?(?:dependencies|imports)(?: (?:of|for)"
        r" {A})?",
    ),
    ("explain", "", r"(?:what|which)(?: \w+)? (?:does|do) {A} (?:EXTENDS|return|take|accept)"),
    (
        "members",
        "",
        r"(?:what|which) (?:methods|functions|classes|members|symbols|types) (?:does|are in|are on"
        r"|are defined in) {A}(?: have| define| contain| provide| export)?",
    ),
    (
        "members",
        "",
        r"(?:what is (?:defined |implemented )?in(?:side)?|(?:what are )?(?:the )?(?:methods|members"
        r"|functions|classes"
        r"|outline|contents) (?:of|in|on)) {A}",
    ),
    ("callers", "", r"(?:WHO) (?:is |are )?(?:USES) {A}"),
    (
        "callers",
        "",
        r"(?:(?:from )?where(?: else)?|how(?: often| many times)?|when|by whom) (?:ARE) {A} "
        r"(?:get |being )?(?:USED)(?: from)?",
    ),
    ("callers", "", r"where (?:do|does) (?:I|HERE) (?:USES) {A}"),
    (
        "callers",
        "",
        r"(?:(?:what|who|where) are )?(?:all )?(?:the |any )?(?:callers?|call ?sites|usages?|uses|users"
        r"|references"
        r"|calls|dependents|importers) (?:of|to|for) {A}",
    ),
    ("callers", "", r"{A}(?:'s)? (?:callers|usages|call sites)"),
    (
        "callers",
        "used",
        r"(?:is|are) {A} (?:still |ever |actually |even |being )*(?:USED|in use)(?: anywhere| at all)?",
    ),
    ("callers", "used", r"(?:do|does) HERE (?:still |ever )?(?:USES) {A}(?: anywhere)?"),
    ("relation", "unlinked", r"why (?:does|do) not {A} LINKS {B}"),
    ("relation", "unlinked", r"(?:why (?:does|do) )?{A} (?:(?:does|do) )?(?:not|never) LINKS {B}(?:SURE)?"),
    ("relation", "linked", r"(?:why|when) (?:does|do) {A} LINKS {B}"),
    (
        "relation",
        "",
        r"(?:how |where )?(?:does|do|can|will) (?!I ){A} (?:ever |directly |indirectly |transitively |still "
        r"|really )?"
        r"LINKS {B}(?: (?:in)?directly| at all| anywhere)?",
    ),
    (
        "relation",
        "",
        r"(?:is|are) {B} (?P<verb>USED|reachable|reached|extended|implemented(?= by)) (?:by|from|in) {A}",
    ),
    (
        "relation",
        "",
        r"(?:is|are) {A} (?:an? )?(?P<verb>subclass|subtype|implementation|dependent) (?:of|on) {B}",
    ),
    ("relation", "", r"is {B} a (?P<verb>dependency) of {A}"),
    (
        "relation",
        "",
        r"(?:is there |what is )?(?:an? |the |any )?(?:call )?(?P<verb>path|dependency|link|connection"
        r"|relationship) (?:from|between) {A} (?:to|and|on) {B}",
    ),
    ("relation", "", r"(?:how )?(?:is|are) {A} (?P<verb>related|connected|coupled) (?:to|with) {B}"),
    ("relation", "", r"(?:how )?are {A} and {B} (?P<verb>related|connected|coupled)"),
    ("defined_in", "", r"(?:why )?(?:is|does) {A} (?:(?:DEFINED) )?in (?P<other>\S+)"),
    ("defined_in", "", r"{A} is (?:DEFINED) in {B}(?:SURE)?"),
    ("is_kind", "", r"(?:why )?is {A} an? (?P<other>KIND)"),
    (
        "where",
        "",
        r"(?:where(?: exactly)?|(?:in )?(?:which|what) (?:file|module|package|folder)) (?:ARE) {A}(?:"
        r" (?:DEFINED))?(?: in)?",
    ),
    (
        "where",
        "",
        r"(?:where (?:can|do|would) I find|where to find|locate|go to|(?:the )?(?:definition|location) of"
        r"|(?:which|what) (?:file|module|package|code|class|function) (?:defines|contains|has|declares"
        r"|holds|handles)"
        r"|is there|do we have) (?:the definition of )?{A}",
    ),
    ("where", "", r"does {A} exist"),
    ("explain", "", r"(?:what|how) (?:does|do) {A} (?:do|work|mean|behave)"),
    (
        "explain",
        "",
        r"(?:what (?:is|are)(?: the (?:purpose|role|point|signature|job) of)?|explain|describe"
        r"|summari[sz]e|about"
        r"|why do we (?:have|need)|walk me through|how (?:do I|to) (?:use|call)) (?:how |what )?{A}(?:"
        r" (?:used )?for| works?| does)?",
    ),
    ("relation", "linked", r"(?!(?:how|what|where|which|who|why|when)\b){A} LINKS {B}(?:SURE)"),
)
# For any other wording, a telling word decides. The subject is then looked for in the whole question.
CUES = (
    ("impact", r"break|breaks|impact\w*|affect\w*|blast radius|ripple"),
    ("security", r"secur\w+|vulnerab\w+|injection|exploit\w*"),
    ("history", r"history|commits|authors?|last changed|blame"),
    ("refactor", r"refactor\w*|rename|safe to (?:delete|remove)"),
    ("tested", r"tested|coverage|proven|tests"),
    ("callers", r"callers?|usages?|call sites?"),
    ("where", r"where|which files?"),
)
