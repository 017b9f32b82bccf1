"""Words that say what a nearby number measures."""

from functools import lru_cache

CUE_WORDS = {
    "glucose": """glucose sugar sugars bg bgs bgl bgls bs fbg fbs fasting fasted glucometer meter cgm libre dexcom spike
        spikes spiked spiking hypo hypos hypoglycemia hypoglycaemia hypoglycemic hyperglycemia lows highs prick
        fingerstick postprandial ogtt dka""",
    "a1c": "a1c a1cs hba1c ha1c hga1c hgba1c aic hbaic ac1 hb1ac",
    "bp": "bp bps pressure pressures systolic diastolic hypertension hypertensive cuff",
    "weight": """weight weigh weighs weighed weighing sw cw gw hw lw ugw scale heaviest lightest overweight obese lost
        lose losing loss gained gain gaining regained pounds lbs kg""",
    "dose": """dose doses dosage dosing prescribed prescription taking take takes took tablet tablets pill pills shot
        shots injection injections inject pen titrate titrated titrating upped taper tapering tapered mg""",
    "drug": """ozempic wegovy mounjaro zepbound rybelsus trulicity victoza saxenda sema tirz oz mj zep metformin
        jardiance farxiga januvia glipizide zoloft lexapro prozac effexor cymbalta wellbutrin paxil celexa seroquel
        abilify xanax klonopin ativan valium adderall vyvanse ambien trazodone lyrica gabapentin pregabalin lipitor
        crestor eliquis aspirin ibuprofen tylenol tramadol suboxone methadone lithium lamictal synthroid""",
    "insulin": """insulin lantus levemir tresiba toujeo basaglar semglee humalog novolog novorapid fiasp lyumjev apidra
        humulin novolin nph glargine lispro aspart degludec basal bolus bolused""",
    "other": """cholesterol ldl hdl triglycerides trigs lipoprotein apob egfr gfr creatinine tsh ferritin iron alt ast
        platelets pulse hr heartrate bpm bmi temperature temp fever oxygen o2 spo2 saturation ketones peptide ef
        ejection score calories carbs protein fiber fibre sodium potassium caffeine age aged size tir cost costs price
        paid pay copay bench squat deadlift lift""",
}
CUES = {word: category for category, words in CUE_WORDS.items() for word in words.split()}
# The words that may lie between a cue and the value that it names: "sugar went down to about 60".
LINKING_WORD_LIST = """is was were are s has had been be of at to in the a from by about around over under above
    below like only just now still then back up down low high as mid level levels reading readings number numbers
    result results hit hits reached reaches read reads went goes go going got gets came comes dropped drops fell
    rose crashed shot jumped climbed stays stayed runs ran running averages average sits usually always currently
    today yesterday this morning last night : = - ~ ( < >"""
LINKING_WORDS = frozenset(LINKING_WORD_LIST.split())
# A bare glucose value such as 28 is in mg/dL rather than mmol/L after a FALLING_WORD or near a HYPOGLYCEMIA_WORD.
FALLING_WORDS = frozenset(("low", "lows", "lowest", "drop", "dropped", "drops", "crashed", "fell", "plummeted", "down"))
HYPOGLYCEMIA_WORDS = frozenset(("hypo", "hypos", "hypoglycemia", "seizure", "glucagon", "juice", "shaky", "passed"))
# Stems of international nonproprietary names.
DRUG_SUFFIXES = (
    *("pril", "sartan", "olol", "dipine", "statin", "tide", "flozin", "gliptin", "azide", "oxetine", "pram", "traline"),
    *("faxine", "tyline", "zepam", "zolam", "apine", "idone", "isone", "olone", "codone", "azole", "cillin", "mycin"),
    *("cycline", "floxacin", "semide", "triptan", "oxine", "propion", "trigine", "amate", "trexate", "mab"),
)


@lru_cache(maxsize=2**15)
def get_cue(word: str) -> str | None:
    return CUES.get(word) or ("drug" if word.endswith(DRUG_SUFFIXES) else None)
