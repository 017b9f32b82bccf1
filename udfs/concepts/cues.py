"""Word lists and patterns of the cascade. Words are stemmed with the index's normaliser before use."""

import re

from udfs.concepts.terms import CHEMICAL_TYPES

# Words that do not change which concept a phrase names. They match where a term contains them.
MODIFIERS = """
take taking start begin stop quit use try prescribe prescription put go do give switch change add continue restart
resume stay keep come off out back up down over again away around through cut skip miss forget avoid wean taper
discontinue recommend suggest order need want receive undergo schedule book make see eat drink consume follow stick
run check dose dosage mg mcg ml unit iu g gram pill tablet capsule generic brand xr er sr xl cr ir hcl extended
release increase decrease lower higher raise double half drop improve worse worsen better reduce relieve relief ease
help cure subside disappear resolve return control manage treat develop experience suffer cause diagnose diagnosis
notice become feel feelings sensation sense symptom episode bout spell wave attack flare onset issue severe mild
moderate slight bad terrible horrible awful intense extreme major minor serious constant chronic acute persistent
frequent occasional sudden random weird strange odd crazy insane massive huge big small little overwhelming excessive
unbearable debilitating crippling excruciating uncontrollable nonstop ongoing recurring general overall total complete
full initial temporary significant noticeable profound rapid easy new old first second last next regular normal left
right both side daily weekly monthly day week month year hour minute time morning night evening today ago every once
twice one two three four five six seven eight nine ten twenty thirty few couple several many like still always another
least close further only own much way plenty enough all whole type form level anything everything something thing
medication drug cream ointment gel patch shot injection
""".split()  # noqa: SIM905

# A negation in front of a term is part of the meaning ("no appetite"), so the term alone does not match.
NEGATIONS = ("no", "cant", "loss", "lack")
# A phrase of unknown span type with one of these words is about a state ("low iron"), not about a treatment.
STATE_WORDS = ("high", "low", "level", "deficiency", "allergy", "allergic", "resistance", "intolerance", "craving")
EVERYDAY_TYPES = ("food", "exercise", "behavior", "care")
# Terms that yield to any other outcome in the phrase ("insomnia side effect").
BROAD_OUTCOMES = ("pain", "side effect")

# The embedding stage accepts a term only if it has words from the same groups as the phrase.
CONTRAST_GROUPS = (
    ("no", "cant", "loss", "lack", "low", "decrease", "lower", "poor", "difficulty", "slow"),
    ("high", "higher", "increase", "gain", "excessive", "fast"),
)
CONTRASTING_AFFIXES = tuple(
    re.compile(pattern)
    for pattern in (
        r"^hyp(o|er)",
        r"^(brady|tachy)",
        r"^m[ia]cro",
        r"^int(er|ra)",
        r"^(endo|exo|ecto)",
        r"(itis|osis|oma|algia|ectomy|otomy|ostomy|oscopy)$",
        r"(emia|uria)$",
        r"ph?[al]?a[sg]ia$",
    )
)
# First letters that misspellings confuse. A correction keeps any other first letter.
SIMILAR_INITIALS = {"c": "cks", "k": "kc", "s": "scz", "z": "zxs", "x": "xz", "a": "ae", "e": "eai", "i": "ie"}

# Concept classes that are named after a measured quantity. A reading or a change refers to the quantity itself.
QUANTITY_CLASSES = ("blood glucose", "blood pressure", "body weight", "heart rate", "hemoglobin A1c", "cholesterol")
READING_PATTERN = re.compile(r"\d|\b(high|low|spik|drop|los[est]|gain|up\b|down\b|normal|ris[ei]|rose|crash)", re.I)

# (pattern, concept types): an action that matches the pattern can refer only to a concept of these types.
ANTECEDENT_TYPES = tuple(
    (re.compile(pattern, re.I), concept_types)
    for pattern, concept_types in (
        (r"\b(meds?|medications?|medicines?|drugs?|pills?|tablets?)\b|\d ?mg\b", (*CHEMICAL_TYPES, "therapy")),
        (r"\b(surgery|surgeries|operation)\b", ("procedure", "device", "therapy")),
        (r"\b(tests?|tested|testing|scans?)\b", ("test", "device", "procedure")),
    )
)
VACCINE_PATTERN = re.compile(r"\bvaccin|\bvax", re.I)  # such an action can refer only to a vaccine
# Outcomes that say too little to identify a distant antecedent.
VAGUE_OUTCOME_PATTERN = re.compile(r"(\w+ )?(problems?|issues?|results?|good|changes?|difference)", re.I)
MAX_VAGUE_SENTENCE_DISTANCE = 1

# Unresolved spans that refer to the drug or the disease that a community is named after.
COMMUNITY_PATTERNS = {
    "ACTION": re.compile(
        r"\b(shots?|jabs?|inject\w*|pens?|dos(e|es|age|ing)|(the|this) (med|medication|medicine|drug)"
        r"|(start\w*|stop\w*|tak\w+|took|on|off) (it|this))\b|\d ?mg\b|^start(ed|ing)?$",
        re.I,
    ),
    "OUTCOME": re.compile(r"^(diagnos(ed|is)|dx|disease|condition|flares?([ -]ups?)?|remission)$", re.I),
}
COMMUNITY_CONCEPT_TYPES = {"ACTION": "drug", "OUTCOME": "disease"}
COMMUNITY_AFFIX_PATTERN = re.compile(r"^r/|(reddit|support|forweightloss|weightloss|compound)$", re.I)

DIABETES_CONTEXT = r"diabet|glucose|insulin|a1c|blood sugar|\bcgm|dexcom|\bt[12]d?\b|metformin|\bbg\b"
WEIGHT_CONTEXT = r"weigh|\blbs?\b|\dlbs?\b|pounds|\bkgs?\b|loseit|keto"
ALCOHOL_CONTEXT = r"alcohol|sober|sobriety|drunk|stopdrinking|hangover|booze|\bbeers?\b|\bwine\b|liquor|vodka"
CANNABIS_CONTEXT = r"^leaves\b|\bweed\b|marijuana|cannabis|\bpot\b|\bthc\b|stoned|\bbong"
# (span type, phrases, pattern, term): each phrase means `term` if the community or the post matches `pattern`.
CONTEXTUAL_PHRASES = (
    ("OUTCOME", "low, hypo, crash", DIABETES_CONTEXT, "hypoglycemia"),
    ("OUTCOME", "spike, highs", DIABETES_CONTEXT, "hyperglycemia"),
    ("OUTCOME", "fasting, fasting numbers, time in range", DIABETES_CONTEXT, "blood glucose"),
    ("OUTCOME", "ir", DIABETES_CONTEXT, "insulin resistance"),
    ("OUTCOME", "gd", r"pregnan|gestational", "gestational diabetes"),
    ("OUTCOME", "ectopics", r"pregnan|\bhcg|\btubes?\b", "ectopic pregnancy"),
    ("OUTCOME", "ls", r"lichen|clobetasol|vulva", "lichen sclerosus"),
    ("OUTCOME", "pv", r"polycyth|\bmpn|jak2|phlebotom", "polycythemia vera"),
    ("OUTCOME", "et", r"thrombocyth|\bmpn|jak2|platelet", "essential thrombocythemia"),
    ("OUTCOME", "em", r"erythromelalgia", "erythromelalgia"),
    ("OUTCOME", "cu", r"cold ?urticaria", "cold urticaria"),
    ("OUTCOME", "mg", r"myasthenia", "myasthenia gravis"),
    ("OUTCOME", "dm", r"dermatomyositis", "dermatomyositis"),
    ("OUTCOME", "bp", r"^bellspalsy|bell.?s palsy", "bell's palsy"),
    ("OUTCOME", "bp", r"^bipolar", "bipolar disorder"),
    ("OUTCOME", "clean", ALCOHOL_CONTEXT + "|addict|" + CANNABIS_CONTEXT, "sobriety"),
    ("OUTCOME", "lost", WEIGHT_CONTEXT, "weight loss"),
    ("OUTCOME", "gained", WEIGHT_CONTEXT, "weight gain"),
    ("OUTCOME", "virus", r"covid|corona|pandemic", "covid-19"),
    ("OUTCOME", "high", CANNABIS_CONTEXT, "euphoria"),
    ("OUTCOME", "fine, ok, okay, better, great", "", "feeling well"),
    ("OUTCOME", "happy, happier, calm, calmer, relaxed, mental health", "", "mood"),
    ("OUTCOME", "reaction", "", "adverse effect"),
    ("ACTION", "doctor, specialist, clinic, primary, visit", "", "doctor visit"),
    ("ACTION", "food, meal, breakfast, lunch, dinner, supper", "", "eating"),
    ("ACTION", "abortive, abortives", r"migrain|headache|triptan", "antimigraine drugs"),
    ("ACTION", "steps", "", "walking"),
    ("ACTION", "scale", WEIGHT_CONTEXT, "weighing"),
    ("ACTION", "meetings", ALCOHOL_CONTEXT, "support group"),
    ("ACTION", "pill", r"birth control|contracept|\bperiods?\b|pregnan", "oral contraceptives"),
    ("ACTION", "pump, pumping", DIABETES_CONTEXT, "insulin pump"),
    ("ACTION", "sensor", DIABETES_CONTEXT, "continuous glucose monitor"),
    ("ACTION", "endo", DIABETES_CONTEXT + "|thyroid|pituitary", "endocrinologist"),
    ("ACTION", "oz", r"ozempic|semaglutide", "ozempic"),
    ("ACTION", "mj", r"mounjaro|ozempic|tirzepatide|a1c", "mounjaro"),
    ("ACTION", "sub", r"suboxone|subutex|buprenorphine|opiate", "buprenorphine"),
    ("ACTION", "factor", r"ha?emophilia", "clotting factor"),
    ("ACTION", "gf", r"gluten|celiac", "gluten-free diet"),
    ("ACTION", "if", r"fasting|keto|omad", "intermittent fasting"),
    ("ACTION", "drink", ALCOHOL_CONTEXT + r"|\bsmok(e|ing)\b", "alcohol"),
    ("ACTION", "smoke, smoker", CANNABIS_CONTEXT, "cannabis"),
)
# (pattern, term): the broad concept of a specific action that no term covers, such as "lung surgery" or "ate sushi".
BROAD_ACTIONS = tuple(
    (re.compile(pattern), term)
    for pattern, term in (
        (r"\b(surgery|surgeries|operation)$", "surgery"),
        (r"\b(doctor|doc|dr|physician|specialist|clinic|consultant|provider|appointment|appt)s?\b", "doctor visit"),
        (r"\bdiet(s|ing)?$", "diet"),
        (r"\bsupplements?$", "dietary supplements"),
        (r"\bvaccin(e|es|ation)$", "vaccine"),
        (r"^(eat|eats|eating|eaten|ate)\b|\b(foods?|meals?|breakfast|lunch|dinner)$", "eating"),
    )
)
