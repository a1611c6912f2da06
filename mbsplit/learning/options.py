"""The choices that a user can make about learning."""

from dataclasses import dataclass, fields
from typing import Any, Literal, get_args, get_origin, get_type_hints

from mbsplit.errors import MbsplitError
from mbsplit.options import check_whole, option
from mbsplit.reading.options import ReadOptions
from mbsplit.running.options import RunOptions

MAX_EFFORT = 100
MAX_STATES = 32


@dataclass(frozen=True, kw_only=True)
class Options:
    """What decides the result, beside the data and the prior knowledge."""

    seed: int = option(0, "N", "The same seed gives the same bytes.")
    latents: bool = option(True, None, "Look for hidden causes.")
    posterior: bool = option(True, None, "Sample for arc probabilities and ranked classes.")
    effort: float = option(1.0, "X", "More takes longer, and may find a shorter message.")
    merge: Literal["release", "hard"] = option("release", None, "'hard' keeps the subnets as they were found.")
    score: Literal["adaptive", "camml"] = option("adaptive", None, "'camml' gives every cell a pseudo-count of 1.")
    blankets: Literal["cpt", "nb", "mbp"] = option("cpt", None, "The model that MBMML finds blankets with.")
    method: Literal["em-camml", "sem"] = option("em-camml", None, "'sem' is Friedman's: BIC, greedy, one latent.")
    start: Literal["all", "causes", "random"] | None = option(None, None, "Posit one latent, from this start alone.")
    states: int | None = option(None, "N", "The states of a posited latent; 2 if not given.")

    def __post_init__(self) -> None:
        for name, hint in _HINTS.items():
            literal = next((kind for kind in (hint, *get_args(hint)) if get_origin(kind) is Literal), None)
            value = getattr(self, name)
            if literal and value not in (*get_args(literal), getattr(Options, name)):
                raise MbsplitError(f"--{name} must be one of {', '.join(get_args(literal))}, not {value!r}")
        check_whole("seed", self.seed, 0, 2**63 - 1)
        if self.states is not None:
            check_whole("states", self.states, 2, MAX_STATES)
        if not isinstance(self.effort, int | float) or not 0 < self.effort <= MAX_EFFORT:
            raise MbsplitError(f"--effort must be above 0 and at most {MAX_EFFORT}, not {self.effort!r}")
        if self.posits and not self.latents:
            raise MbsplitError("--no-latents contradicts --start, --states and --method sem, which posit a latent")
        plain = {"seed": int(self.seed), "effort": float(self.effort), "states": self.states and int(self.states)}
        vars(self).update(plain, latents=bool(self.latents), posterior=bool(self.posterior))

    @property
    def score_name(self) -> str:
        return "bic" if self.method == "sem" else self.score

    @property
    def posits(self) -> bool:
        """Whether one given latent takes the place of the search for them."""
        return self.method == "sem" or self.start is not None or self.states is not None


_HINTS = get_type_hints(Options)


def sort_options(given: dict[str, Any]) -> tuple[Options, RunOptions, ReadOptions]:
    """Deal the keywords of `learn` out to the three groups."""
    left = dict(given)
    groups = [
        {each.name: left.pop(each.name) for each in fields(kind) if each.name in left}
        for kind in (Options, RunOptions, ReadOptions)
    ]
    if left:
        raise TypeError(f"unknown option {next(iter(left))!r}")
    return Options(**groups[0]), RunOptions(**groups[1]), ReadOptions(**groups[2])
