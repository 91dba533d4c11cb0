"""English word lists and lookup tables."""


def parse_word_set(text: str) -> frozenset[str]:
    """Return the set of whitespace-separated words in `text`."""
    return frozenset(text.split())


QUESTION_WORDS = parse_word_set("what who whom whose which when where why how")
AUXILIARIES = parse_word_set(
    "am is are was were be been being do does did have has had can could will would shall should may might must"
)
NEGATIONS = parse_word_set("not no never nobody nothing none neither nor nowhere without")
THIRD_PERSON = parse_word_set("he she it they him her them his hers its their theirs")
FIRST_PERSON = parse_word_set("i me my mine myself we us our ours ourselves")
SECOND_PERSON = parse_word_set("you your yours yourself")
DETERMINERS = parse_word_set("a an the this that these those some any each every another")
PREPOSITIONS = parse_word_set(
    "about above across after against along among around as at before behind below beneath beside between by "
    "down during for from in inside into near of off on onto out outside over since than through to toward "
    "towards under until up upon with within"
)
CONJUNCTIONS = parse_word_set("and or but because so if while although though then unless whether")
FUNCTION_WORDS = frozenset().union(
    QUESTION_WORDS, AUXILIARIES, NEGATIONS, THIRD_PERSON, FIRST_PERSON, SECOND_PERSON, DETERMINERS, PREPOSITIONS,
    CONJUNCTIONS,
    parse_word_set(
        "there here very too also just really quite such own himself herself itself themselves one ones "
        "much many having doing s"
    ),
)  # fmt: skip
DAYS = parse_word_set("monday tuesday wednesday thursday friday saturday sunday")
MONTHS = parse_word_set(
    "january february march april may june july august september october november december"
)


AFFIRMATIVES = parse_word_set("yes true t y yeah yep yup yea ya yess correct ture tru")
# In a reply to "Do you mean ...?": further words of agreement, and words that carry no polarity.
CONFIRMATIONS = parse_word_set("ok okay right exactly sure kind kinda sort basically")
# As the first word of a longer reply, these words are unambiguous agreement.
LEADING_AFFIRMATIVES = parse_word_set("yes yess yeah yea yep yup obviously definitely absolutely certainly")
CONTRAST_WORDS = parse_word_set("but except although though however")
CONFIRMATION_FILLERS = parse_word_set(
    "i it that this is was do did what mean meant said say one please thanks thank you of so think guess "
    "really quite at all um uh oh well lol"
)
NEGATIVES = parse_word_set("no false f n nope nah incorrect flase fals untrue")


GENERIC_WORDS = parse_word_set(
    "like time thing name want come go get say make know think look take give tell happen start see day way "
    "other more most anything something everything anyone someone everyone maybe instead rather "
    # Verbs that fit any topic.
    "include contain involve consist become seem appear mean need find keep bring begin show help feel try "
    "call turn leave follow allow cause provide describe mention suggest explain decide continue remain "
    "consider believe learn infer refer agree accord according used using "
    # Words about the text or the task, and unspecific nouns and modifiers.
    "passage text story article paragraph sentence writer author statement following true correct main "
    "kind sort type part reason example fact people person many much several different another good best whole"
)


# The only content words that a guiding question may add to those of the passage and the main question.
GUIDING_FRAME_WORDS = parse_word_set("happen happened happens kind like feel long old often far writer")


COHESION_MARKERS = (
    parse_word_set("because so but therefore however instead although this these until then") | THIRD_PERSON
)


# Content words that a generated question may use even if they are not in its context.
QUESTION_FRAME_WORDS = parse_word_set(
    "called call name named happen happened happens kind like true feel time times long old often far colour job "
    "writer writers mean means use used say"
)


HEDGES = {"think", "maybe", "guess", "idk", "probably", "answer", "sure", "perhaps", "um", "ok", "like"}


PURPOSE_MARKERS = parse_word_set("to so for want wants wanted")
PASSIVE_MARKERS = parse_word_set("by is are was were be been being get gets got")


# Words that frame a definition request and are not its target: "i never see this word, what it means".
DEFINITION_REQUEST_WORDS = parse_word_set(
    "mean means meaning meant meen meens word words phrase define definition explain know understand get see seen "
    "heard hear tell say says please pls plz sorry english idk whats wat wut dont u like new text story passage "
    "sentence paragraph question miss sir teacher exactly even help translate hard sure ok okay wait um tho though "
    "stand stands supposed before first time thing im doesnt means mine hey hi"
)


# Filler words around an option label: "i think it is b".
OPTION_FILLER_WORDS = parse_word_set(
    "i it its is am the answer ans option letter choice number no think guess believe pick choose chose say "
    "go going with will would for my maybe probably definitely perhaps must be should could might one so ok "
    "okay um umm hmm oh well then idk not sure but please right correct that this was"
)
OPTION_CONJUNCTIONS = parse_word_set("or and either")


POSSESSIVE_DETERMINERS = parse_word_set("my your his her its our their one's")
PERSONAL_OBJECT_PRONOUNS = parse_word_set("me you him her us them someone somebody anyone everyone people")
OBJECT_PRONOUNS = PERSONAL_OBJECT_PRONOUNS | parse_word_set(
    "it this that these those one something anything everything nothing"
)
VERB_PARTICLES = parse_word_set(
    "about across ahead along apart around aside away back by down forward in off on out over round through "
    "together up"
)
NOUN_PREDECESSORS = DETERMINERS | (PREPOSITIONS - {"to"}) | parse_word_set("my your his her its our their no")
VERB_PREDECESSORS = parse_word_set(
    "i you he she it we they who to not can could will would should must may might did do does"
)
ADJECTIVE_PREDECESSORS = parse_word_set(
    "am is are was were be been very so too more most quite felt feel feels looked seemed"
)


PROFANITIES = parse_word_set(
    "arse arsehole ass asshole bastard bitch bloody bollocks boob bugger bullshit bum butt cock crap cunt damn "
    "dick douche fag faggot fart fck fuck fucked fucker fucking fuk goddamn hell horny jerk motherfucker naked "
    "nazi nigga nigger nude pee penis piss poo poop porn prick pussy rape retard retarded sex sexy shit shitty "
    "slut stfu tit twat vagina wank wanker whore wtf"
)
INSULTS = parse_word_set("dumb fat hate idiot loser moron stupid suck ugly useless")
# Topics that are allowed in a passage, but excluded from personal questions to the student.
SENSITIVE_TOPICS = parse_word_set(
    "abuse accident address alcohol attack battle beat bedroom beer blood body bomb bully burn cancer church "
    "cigarette crime dead death die disease divorce drown drug drunk fight fire funeral god grave gun hit "
    "hospital hurt ill illness injure jail kill kiss knife marry murder pain password pill poison pray pregnant "
    "prison punish religion rob secret shoot sick slave smoke soldier starve steal suicide sword thief war "
    "weapon weight wine wound"
)
SADNESS_WORDS = parse_word_set(
    "afraid alone ashamed cry dead die divorce embarrass funeral hospital hurt ill lonely miss sad scare sick "
    "unhappy upset worry"
)


# Word lists of `question_detection`.
COMMON_QUESTION_WORDS = QUESTION_WORDS - {"whom", "whose"}
# Unlike "when" and "where", these rarely start a statement.
UNAMBIGUOUS_QUESTION_WORDS = parse_word_set("what which who how why")
YES_NO_QUESTION_OPENERS = parse_word_set("is are was were do does did can true")
SELECTION_TASK_OPENERS = parse_word_set("choose pick select name true find put tick")
TASK_VERBS = parse_word_set(
    "name give list explain describe find complete fill write choose circle tick state suggest identify"
)
DISCOURSE_OPENERS = parse_word_set("and so but ok okay oh")
QUANTITY_ADJECTIVES = parse_word_set("many much long old far")  # after "how"


# Word lists of question generation.
# An informational text uses "we" for people in general, so only these words depend on the narrator.
NARRATOR_PRONOUNS = FIRST_PERSON - {"we", "our", "us"}
DEICTIC_DETERMINERS = parse_word_set("this these those")
ANAPHORIC_PRONOUNS = parse_word_set("he she they it him them his her")
ANAPHORIC_SENTENCE_OPENERS = THIRD_PERSON | parse_word_set("this these that but and so then")
INVALID_SPAN_ENDINGS = (
    DETERMINERS | CONJUNCTIONS | AUXILIARIES | parse_word_set("of to for with their his its my")
)
INVALID_QUESTION_ENDINGS = (DETERMINERS - {"that", "this"}) | (CONJUNCTIONS - {"then", "so"})
ADVERBIAL_CLAUSE_OPENERS = parse_word_set("because so to by")
REASON_ANSWER_OPENERS = THIRD_PERSON | parse_word_set("because so to since for")
SUBJECT_PRONOUNS = parse_word_set("i you he she it we they")
CONNECTIVE_OPENERS = parse_word_set(
    "also another finally furthermore however instead moreover other others second similarly such therefore thus"
)
SUBORDINATORS = parse_word_set(
    "after although as because before if once since than that though unless until when whenever where whether "
    "which while who"
)
# The lemmas of verbs that denote a state or a speech act, and so no datable event of a story.
NON_EVENT_VERBS = parse_word_set(
    "add answer appear ask be become begin believe belong call consist contain continue cost cry do dream enjoy "
    "exclaim feel hate have hope keep know lie like live look love mean miss need own prefer remain remember "
    "reply say seem sound stand start stay tell think try use wait want wear wish wonder work"
)
# The lemmas of words after which "to" usually starts a complement and not a purpose, as in "ask her to stay".
INFINITIVE_GOVERNORS = parse_word_set(
    "advise afford agree aim allow appear ask attempt be beg begin cause chance choose continue dare decide enable "
    "encourage enough expect fail force forget get have help hope how invite learn like love make manage mean need "
    "nothing offer order persuade plan prefer pretend promise refuse remember require seem something start take "
    "teach tell tend time too try wait want warn way what where wish "
    "believe consider estimate find know prove report say show think"  # as in "found it to be true"
)
# A sentence with one of these words may not be in chronological order, or may describe a habit.
NON_SEQUENTIAL_WORDS = parse_word_set(
    "after ago also always before daily each earlier every had meanwhile never often once since sometimes until "
    "usually whenever while would yesterday"
)
# After "it", one of these words indicates a dummy subject, as in "It takes a year to grow".
DUMMY_SUBJECT_CUES = parse_word_set(
    "appear cold dark day early evening happen hot late matter morning night rain seem snow summer sunny take "
    "time turn warm winter"
)
# The adjectives that state each feeling. The key is the word that a question uses.
ADJECTIVES_BY_FEELING = {
    "pleased": parse_word_set("happy glad delighted joyful cheerful overjoyed thrilled"),
    "unhappy": parse_word_set("sad miserable upset heartbroken sorrowful gloomy disappointed"),
    "afraid": parse_word_set("scared frightened terrified fearful"),
    "frightened": parse_word_set("afraid"),
    "worried": parse_word_set("nervous anxious uneasy"),
    "angry": parse_word_set("furious annoyed enraged"),
    "surprised": parse_word_set("amazed astonished shocked startled"),
    "tired": parse_word_set("exhausted weary sleepy"),
    "confused": parse_word_set("puzzled bewildered"),
}
OTHER_FEELING_WORDS = parse_word_set(
    "anger angrily ashamed bitterly bored calm coldly cry delight embarrassed enjoy excited excitement fear feel "
    "fun grimly happily hate hope joy laugh like lonely love miss nervously proud rage sadly scream shout sigh "
    "smile sorry tear weakly wickedly worry"
)


# Word lists of answer key parsing.
EXPLANATION_REQUEST_WORDS = parse_word_set("why explain how what reason")
# Within the scope of one of these, "or" does not separate alternative answers.
DISJUNCTION_SCOPE_WORDS = NEGATIONS | parse_word_set("whether if could would")


def _invert_variants(variants_by_form: dict[str, str]) -> dict[str, str]:
    """Return a mapping from each space-separated variant in `variants_by_form` to its standard form."""
    return {variant: form for form, variants in variants_by_form.items() for variant in variants.split()}


# Tables of `normalization`. They apply to both the key and the answer, so a short form that is also a word
# or a name belongs in `AMBIGUOUS_SHORTHAND_EXPANSIONS`.
SHORTHAND_EXPANSIONS = _invert_variants(
    {
        "because": "cuz coz bcs bcz becuz becoz cus bcuz bcoz",
        "going to": "gonna",
        "want to": "wanna",
        "give me": "gimme",
        "please": "pls plz",
        "what": "wut",
        "was": "wuz woz",
        "with": "wiv",
        "said": "sed",
        "they": "thay",
        "the": "teh",
        "people": "ppl",
        "something": "sth smth",
        "picture": "pic",
    }
)
UNIT_EXPANSIONS = _invert_variants(
    {
        "years": "yr yrs",
        "hours": "h hr hrs",
        "minutes": "min mins",
        "seconds": "sec secs",
        "kilometres": "km kms kilometer kilometers",
        "metres": "m meter meters",
        "centimetres": "cm centimeter centimeters",
        "millimetres": "mm millimeter millimeters",
        "litres": "l liter liters",
        "millilitres": "ml milliliter milliliters",
        "kilograms": "kg kgs kilo kilos",
        "grams": "g",
        "pounds": "lb lbs",
        "feet": "ft",
        "dollars": "bucks usd",
        "miles per hour": "mph",
    }
)
CURRENCY_NAME_BY_SYMBOL = {"$": "dollars", "£": "pounds", "€": "euros", "¥": "yuan"}


# Tables of `spelling_correction`.
# Shorthand that is also a word, a name or an abbreviation: wit, Ur, 500 BC, da Vinci, the letter U.
AMBIGUOUS_SHORTHAND_EXPANSIONS = {
    "bc": "because",
    "cos": "because",
    "da": "the",
    "u": "you",
    "ur": "your",
    "wat": "what",
    "wen": "when",
    "wit": "with",
}
# Overrides of breame's table: British spellings that it lacks, and pairs that are two different words.
AMERICAN_SPELLING_OVERRIDES = {
    "cheque": "check",
    "kerb": "curb",
    "mum": "mom",
    "mummy": "mommy",
    "storey": "story",
    "groyne": "groyne",
    "philtre": "philter",
    "tranquilly": "tranquilly",
}
# American spellings whose usual sense is spelt the same in Britain: "storey" is wrong for the key "story".
AMERICAN_HOMONYMS = parse_word_set("check draft story")


ARTICLES = parse_word_set("a an the")
PERFECT_AUXILIARIES = parse_word_set("had has have")
TRUTH_VALUE_WORDS = parse_word_set("yes no true false")
TRUTH_VALUE_FILLER_WORDS = parse_word_set("i it its is that was the") | HEDGES
ORDINAL_OPTION_NOUNS = parse_word_set("one option choice answer")
NUMBERED_OPTION_NOUNS = parse_word_set("option choice")

# Word lists of chat.
# The words that precede a final "you" in a question such as "what about you".
RECIPROCAL_QUESTION_WORDS = parse_word_set("about and do")
# Chat neither quotes nor echoes a sentence with one of these words.
FAMILY_WORDS = parse_word_set(
    "family home parent parents mother father mum mom mummy mommy mam ma mama dad daddy pa papa stepmother "
    "stepfather stepmum stepdad brother sister aunt auntie aunty uncle cousin grandmother grandfather grandma "
    "grandpa grandad granddad gran granny nan nana nani dadi abuela abuelo baba amma"
)
GENDERED_PRONOUNS = parse_word_set("he she him his her")
PERSONAL_TITLES = parse_word_set("mr mrs ms miss dr sir captain professor king queen")
# The verbs of a speech tag, such as "Priya asked".
SPEECH_VERBS = parse_word_set(
    "added announced answered asked asks barked begged bellowed called calls cheered cried cries demanded exclaimed "
    "gasped giggled groaned growled grumbled hissed inquired insisted laughed moaned mumbled murmured muttered "
    "ordered pleaded protested repeated replied replies roared said says screamed shouted shouts shrieked sighed "
    "snapped sobbed squeaked squealed suggested thought wailed warned whispered whispers wondered yelled yells"
)
# The subject of one of these past forms is almost always a person.
PERSON_VERBS = parse_word_set(
    "said asked told replied answered whispered shouted laughed smiled nodded sighed frowned shrugged thought "
    "wondered decided knew noticed realised realized remembered wanted hoped promised wrote bought stared looked"
)
# The lemmas of verbs that denote a deliberate action.
ACTION_VERBS = parse_word_set(
    "agree borrow bring build buy carry choose climb copy decide design follow give grab hand help hide invent "
    "keep leave lend lie offer open pay promise pull push put refuse sell send share take tell throw try write"
)

# Words that describe an explanation or the text itself, and so contribute no content to an explanation.
METADISCOURSE_WORDS = GENERIC_WORDS | parse_word_set(
    "matter important importance link connect connection relate related earlier later overall whole text "
    "story passage paragraph sentence part bit line word mean meaning show explain reason point key main "
    "idea detail information fact example similar remind next therefore basically really stuff lot sense "
    "author writer reader read interesting significant relevant topic theme message mention cause effect "
    "result beginning end previous understand help big kind sort probably predict talk everything"
)
# Words with which a student describes each reading strategy.
CUE_WORDS_BY_STRATEGY = {
    "monitoring": parse_word_set(
        "monitoring monitor understand understanding confused confuse confusing stuck unsure notice check "
        "reread lost puzzled"
    ),
    "paraphrase": parse_word_set(
        "paraphrase paraphrasing own reword rephrase rewrite retell different differently simpler easier "
        "shorter summarize summary"
    ),
    "prediction": parse_word_set("prediction predict guess next future later ahead expect"),
    "elaboration": parse_word_set(
        "elaboration elaborate add already knowledge knew life experience extra school book"
    ),
    "bridging": parse_word_set(
        "bridging bridge link connect connection join earlier before back previous together"
    ),
}
# Substitutions that preserve the meaning and the grammar of a sentence, except after an indefinite article.
PARAPHRASE_BY_WORD = {
    "almost": "nearly",
    "although": "even though",
    "ancient": "very old",
    "began": "started",
    "begin": "start",
    "begins": "starts",
    "children": "kids",
    "difficult": "hard",
    "discovered": "found",
    "enormous": "very big",
    "entire": "whole",
    "everyone": "everybody",
    "father": "dad",
    "finally": "in the end",
    "frightened": "scared",
    "grandmother": "grandma",
    "huge": "very big",
    "hurried": "rushed",
    "immediately": "at once",
    "large": "big",
    "mother": "mum",
    "nearly": "almost",
    "nobody": "no one",
    "perhaps": "maybe",
    "received": "got",
    "replied": "answered",
    "several": "a few",
    "shouted": "yelled",
    "small": "little",
    "somebody": "someone",
    "sometimes": "now and then",
    "suddenly": "all at once",
    "tiny": "very small",
    "usually": "most of the time",
}
FRONTED_ADVERBIAL_OPENERS = parse_word_set(
    "after although because before during if in on when while without at by"
)

# A question with one of these tests vocabulary, even without a skill label.
VOCABULARY_TASK_WORDS = parse_word_set("antonym define definition opposite phrase synonym word words")
