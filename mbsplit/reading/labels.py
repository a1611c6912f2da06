"""Labels that are one state under several spellings, and the order that some labels have."""

import re
from collections import defaultdict
from collections.abc import Mapping
from functools import lru_cache
from itertools import takewhile

_GENOTYPE = re.compile(r"(?:([a-z])/?\1 ?)+", re.IGNORECASE)

# In each scale "<" parts the steps, and "=" the words for one step.
_SCALES = [
    "never < almost never=hardly ever=very rarely < rarely=seldom < occasionally < sometimes=some of the time"
    " < about half the time < often=frequently=regularly < very often=usually=most of the time < almost always"
    " < always=all of the time=all the time",
    "never < yearly=annually < quarterly < monthly < fortnightly < weekly < daily < hourly",
    "none=no=absent=zero=nil=normal < minimal=trace < mild=slight=minor=light=little=low=few < some"
    " < moderate=medium < moderately severe < severe=major=heavy=high=many=much=a lot=serious"
    " < very severe=very high < extreme=critical=profound",
    "not at all=not < not very=not so=not too < slightly=a little=a little bit < somewhat"
    " < moderately=fairly=a moderate amount < quite=quite a bit < very=very much=a lot < a great deal"
    " < extremely=completely",
    "terrible=awful < very poor=very bad < poor=bad < below average < fair=average=ok=okay=acceptable=satisfactory"
    " < above average < good < very good=great < excellent < outstanding",
    "xxs < xs=extra small < s=small < m=medium < l=large < xl=extra large < xxl < xxxl",
    "underweight < normal=healthy=normal weight < overweight < obese",
    "infant < child < teen=teenager=adolescent < young adult < adult < senior=elderly",
    "none < primary=elementary < secondary=high school < some college < tertiary=college=university"
    "=bachelor=bachelors=bachelor's < master=masters=master's=postgraduate < phd=doctorate",
    "beginner=novice < intermediate < advanced < expert",
    "first < second < third < fourth < fifth",
    "zero=none < one=once < two=twice < three < four < five < six < seven < eight < nine < ten",
    "0 < i < ii < iii < iv < v < vi",
    "mon=monday < tue=tues=tuesday < wed=wednesday < thu=thur=thurs=thursday < fri=friday < sat=saturday < sun=sunday",
    "jan=january < feb=february < mar=march < apr=april < may < jun=june < jul=july < aug=august"
    " < sep=sept=september < oct=october < nov=november < dec=december",
]
_STEPS = [{word: at for at, step in enumerate(scale.split(" < ")) for word in step.split("=")} for scale in _SCALES]

# Scales that run from one pole, through a middle, to its opposite.
_POLES = (
    "disagree<agree disapprove<approve oppose<support dissatisfied<satisfied unsatisfied<satisfied unlikely<likely "
    "unimportant<important unhappy<happy difficult<easy negative<positive worse<better bad<good poor<good low<high "
    "lower<higher lower<upper less<more small<large small<big short<tall short<long young<old cold<hot slow<fast "
    "weak<strong light<heavy early<late inaccurate<accurate liberal<conservative decreased<increased"
)
_OPPOSITES = [poles.split("<") for poles in _POLES.split()]
_MIDDLE = re.compile(
    r"neither .*|neutral|undecided|unsure|medium|med|mid|middle|middle aged|moderate|average|avg|normal|intermediate"
    r"|(about the |the )?same|unchanged|no change|warm"
)
_STRENGTHS = (
    dict.fromkeys(["slightly", "a little", "mildly"], 1)
    | dict.fromkeys(["somewhat", "moderately", "fairly", "rather", "tend to", "partly"], 2)
    | {"mostly": 3, "quite": 3, "": 4, "very": 5, "strongly": 5, "much": 5, "highly": 5, "extra": 5}
    | dict.fromkeys(["extremely", "completely", "totally", "very strongly"], 6)
)
_NO_OPINION = re.compile(r"(don'?t|do not) know|not sure|no opinion|refused|unknown|other|prefer not .*|not applicable")

_NUMBER = re.compile(r"(?:(?:^|(?<=[(\[<>=≤≥])|(?<=[,o<>=] ))-)?(?:\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?k?|\binf\b)")
_BELOW = re.compile(r"<|≤|\b(under|below|less|fewer|up to|younger|at most)\b")
_ABOVE = re.compile(r">|≥|\+|\b(over|above|more|greater|older|plus|at least)\b")
_BETWEEN = re.compile(r"#.{0,8}?(-|–|—|\bto\b|\band\b|\.\.).{0,12}#|^[(\[]#, +#[)\]]$")


def fold(label: str) -> str:
    """What is left of a label without its case and the width of its spaces."""
    return " ".join(label.casefold().split())


def one_spelling_each(rows: Mapping[str, float]) -> dict[str, str]:
    """Each label, given with its number of rows, to the commonest spelling of the same state."""
    spaced = {label: " ".join(label.split()) for label in rows}
    folded = set(map(fold, rows))
    is_allele = len(folded) == 1 and len(min(folded)) == 1
    if is_allele or all(map(_GENOTYPE.fullmatch, folded)):
        return spaced
    spellings: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for label, count in rows.items():
        spellings[fold(label)][spaced[label]] += count
    best = {key: max(counts, key=lambda each: (round(counts[each], 6), each)) for key, counts in spellings.items()}
    return {label: best[fold(label)] for label in rows}


@lru_cache(256)  # The columns of a wide table mostly have the same labels.
def natural_order(labels: frozenset[str]) -> tuple[tuple[str, ...], bool] | None:
    """The labels from least to most, if they are ratings or bands, and whether all have a place in that order.

    Those that have none, such as "Don't know", come last.
    """
    apart = sorted(label for label in labels if _NO_OPINION.fullmatch(fold(label).replace("’", "'")))
    placed = sorted(labels.difference(apart))
    texts = [fold(label).replace("’", "'") for label in placed]
    ranks = len(placed) > 1 and (_as_bands(texts) or _as_ratings(texts))
    if not ranks:
        return None
    return (*(label for _, label in sorted(zip(ranks, placed, strict=True))), *apart), not apart


def _as_bands(texts: list[str]) -> list[tuple[float, ...]] | None:
    """The ranks of labels such as "<5", "5-9", "(10, 20]" and "65 and over", or "1 hour" and "2 hours"."""
    ranks: list[tuple[float, ...]] = []
    shapes, banded = set(), False
    for text in texts:
        if text in ("none", "never", "zero"):
            ranks.append((0, -2))
            banded = True
            continue
        text = re.sub(",(?=[^,]*$)", ", ", text) if text[0] in "([" else text
        found, shape = _NUMBER.findall(text), _NUMBER.sub("#", text)
        if not 0 < len(found) < 3:
            return None
        numbers = [float(each.replace(",", "").rstrip("k")) * (1000 if each[-1] == "k" else 1) for each in found]
        if len(numbers) == 2:
            if not _BETWEEN.search(shape) or numbers[0] > numbers[1]:
                return None
            side = 0
        else:
            side = -1 if _BELOW.search(text) else 1 if _ABOVE.search(text) else 0
        ranks.append((numbers[0], side - (side < 0 and "=" not in text) / 2, numbers[-1]))
        if side or len(numbers) == 2:
            banded = True
        else:
            shapes.add(re.sub("#(st|nd|rd)", "#th", shape).rstrip("s"))
    # Bare numbers may have words at their ends, as "1 (never)" does. Others need one unit, or "A1" would pass.
    anchored = "#" in shapes and len(shapes) > 1 and all(re.match(r"#($| [-(=a-z])", shape) for shape in shapes)
    measured = len(shapes) == 1 and bool(re.fullmatch(r"# ?[a-z]{2,}|(grade|stage|level) #", min(shapes)))
    return ranks if (banded and len(shapes) < 3) or anchored or measured else None


def _as_ratings(texts: list[str]) -> list[tuple[float, ...]] | None:
    """The ranks of labels that all lie on one known scale, perhaps after their codes or around a shared word."""
    coded = [re.fullmatch(r"(\d+)[\s_.:=)-]+(\D.*)", text) for text in texts]
    if all(coded):
        numbers: list[tuple[float, ...]] = [(float(found[1]),) for found in coded if found]
        return numbers if _as_ratings([found[2] for found in coded if found]) else None
    words = [re.sub(r"[\s_-]+", " ", text).split() for text in texts]
    shared = set.intersection(*map(set, words))
    for phrases in (words, [[word for word in each if word not in shared] for each in words]):
        plain = [" ".join(each) for each in phrases]
        for poles in _OPPOSITES:
            ranks = list(takewhile(lambda rank: rank is not None, (_between_poles(text, *poles) for text in plain)))
            if len(ranks) == len(plain) and len(set(ranks)) > 1:
                return [(rank or 0,) for rank in ranks]
        for steps in _STEPS:
            # Two letters, such as "M" and "S", are as likely to stand for something else.
            if all(text in steps for text in plain) and (len(plain) > 2 or max(map(len, plain)) > 1):
                return [(steps[text],) for text in plain]
    return None


def _between_poles(text: str, low: str, high: str) -> int | None:
    """A place on a scale whose middle is 0: "strongly disagree" is -5, and "agree a little" is 1."""
    for pole, sign in ((low, -1), (high, 1)):
        before, found, after = text.partition(pole)
        if found and (strength := _STRENGTHS.get((before + after).strip())):
            return sign * strength
    return 0 if _MIDDLE.fullmatch(text) else None
