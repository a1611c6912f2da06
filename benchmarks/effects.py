"""Effects on simulated questions whose answer is known, beside DoWhy adjusting for every earlier variable.

Each design is a graph with a weight on each arc. T is the treatment, Y the outcome, and a name that starts with H is
hidden. A variable is its parents' weighted sum plus noise, kept as a number or cut in two. The true effect comes from
setting T in 400,000 rows. DoWhy needs an environment of its own: give that one's interpreter as --peer-python.
"""

import argparse
import json
import subprocess
import sys
import time
from collections.abc import Iterator
from dataclasses import dataclass
from graphlib import TopologicalSorter
from itertools import product

import numpy as np
import pandas as pd

FORMS = ("discrete", "mixed", "numeric")
"""In a mixed table the treatment and every second other variable are cut in two, and the outcome is a number."""
STRENGTHS = {">": (0.6, 1.1), "~": (0.08, 0.2), "=": (1.3, 1.8)}


@dataclass(frozen=True)
class Design:
    arcs: str
    """`A>B` is an arc, `A~B` a weak one and `A=B` a strong one. Commas part several names at an end."""
    told: str = "tiers"
    """What mbsplit is given: the "tiers" around T and Y, the "graph", or "nothing"."""
    curved: bool = False
    missing: float = 0.0


DESIGNS = {
    "confounders": Design("A,B,C>T A,B,D>Y A>B T>M M,T>Y Y>E"),
    "weak confounders": Design("A,B,C,D,E,F,G,I~T A,B,C,D,E,F,G,I~Y T>Y"),
    "weak effect": Design("A,B>T A,C>Y T~Y"),
    "zero effect": Design("A,B>T A,B,C>Y C~T T,Y>E"),
    "curves and products": Design("A,B>T A,B,T>Y C>Y", curved=True),
    "missing cells": Design("A,B,C>T A,B,D,T>Y", missing=0.1),
    "latent, not confounding": Design("H=A,B,C,D H,E,T>Y E>T"),
    "latent, measured confounder": Design("H=A,B,C,D H,T>Y A>T"),
    "latents around a collider": Design("H1=A,B,C,T H2=C,D,E,Y T>Y"),
    "latent confounds, indicators": Design("H=A,B,C,D,E,F H>T,Y T>Y"),
    "latent confounds, zero effect": Design("H=A,B,C,D,E,F H>T,Y"),
    "latent confounds, front door": Design("H>T,Y T=M M>Y A>T,Y", told="graph"),
    "latent confounds, instrument": Design("H>T,Y Z=T T>Y A>T,Y", told="graph"),
    "latent confounds, no way round": Design("H>T,Y T>Y A>T,Y", told="graph"),
    "no order known": Design("A>T,Y T>Y", told="nothing"),
}


class Question:
    """A design with its weights drawn, in one of the forms."""

    def __init__(self, name: str, form: str, seed: int) -> None:
        self.design, self.seed = DESIGNS[name], [list(DESIGNS).index(name), FORMS.index(form), seed]
        rng = np.random.default_rng(self.seed)
        self.weights: dict[str, dict[str, float]] = {}
        for text in self.design.arcs.split():
            sign = next(sign for sign in STRENGTHS if sign in text)
            for parent, child in product(*(side.split(",") for side in text.split(sign))):
                direction = 1 if sign == "~" else rng.choice([-1, 1])  # so that weak confounders add up
                self.weights.setdefault(child, {})[parent] = direction * rng.uniform(*STRENGTHS[sign])
                self.weights.setdefault(parent, {})
        self.order = list(TopologicalSorter(self.weights).static_order())
        mixed = {"T", *sorted(self.weights)[::2]} - {"Y"}
        self.cut = {"discrete": set(self.weights), "mixed": mixed, "numeric": set()}[form]
        self.values = (0, 1) if "T" in self.cut else (-1, 1)
        self.observed = [name for name in sorted(self.weights) if not name.startswith("H")]
        changed = {"T", "Y"}
        for name in self.order:
            changed |= {name} if changed & self.weights[name].keys() else set()
        self.earlier = [name for name in self.observed if name not in changed]

    def draw(self, rows: int, stream: int, treatment: float | None = None) -> pd.DataFrame:
        rng, cells, scores = np.random.default_rng([*self.seed, stream]), {}, {}
        for name in self.order:
            parents = [scores[parent] for parent in self.weights[name]]
            total = sum(weight * score for weight, score in zip(self.weights[name].values(), parents, strict=True))
            if self.design.curved and parents:
                total = total + 0.8 * np.abs(scores["A"]) + 0.4 * np.tanh(parents[0]) * parents[-1] - 0.7
            if name in self.cut:
                cells[name] = (total + rng.logistic(size=rows) > 0).astype(int)
            else:
                cells[name] = total + rng.normal(size=rows)
            if name == "T" and treatment is not None:
                cells[name] = np.full(rows, treatment)
            spread = np.hypot(1, np.linalg.norm(list(self.weights[name].values())))
            scores[name] = 2.0 * cells[name] - 1 if name in self.cut else cells[name] / spread
        return pd.DataFrame(cells)[self.observed]

    def table(self, rows: int) -> pd.DataFrame:
        frame = self.draw(rows, 1)
        gaps = np.random.default_rng([*self.seed, 2]).random(frame.shape) < self.design.missing
        return frame.mask(gaps & (frame.columns != "T"))

    def truth(self) -> tuple[float, float]:
        """The effect, and the outcome's standard deviation, which is the unit of the errors."""
        first, second = (self.draw(400_000, 3, value)["Y"].mean() for value in self.values)
        return second - first, self.draw(20_000, 4)["Y"].std()


def ours(question: Question, rows: int) -> dict:
    import mbsplit
    from mbsplit.model.mixed_graph import Edge, MixedGraph

    edges = [Edge(parent, child, "tail", "arrow") for child, parents in question.weights.items() for parent in parents]
    told = {
        "tiers": {"knowledge": mbsplit.Knowledge(tiers=[question.earlier, "T", "Y"])},
        "graph": {"model": MixedGraph(tuple(question.order), tuple(edges))},
        "nothing": {},
    }[question.design.told]
    start = time.process_time()
    found = mbsplit.effect(question.table(rows), treatment="T", outcome="Y", values=question.values, workers=1, **told)
    figures = {name: getattr(found, name) for name in ("estimate", "low", "high", "settled")}
    return figures | {"method": found.answers[0].method, "seconds": time.process_time() - start}


def dowhy(question: Question, rows: int) -> dict:
    """Linear regression and, for a treatment of two values, propensity weighting. It takes complete rows only."""
    from dowhy import CausalModel

    frame = question.table(rows)[[*question.earlier, "T", "Y"]].dropna()
    model = CausalModel(frame, "T", "Y", common_causes=question.earlier, effect_modifiers=[])
    estimand = model.identify_effect(proceed_when_unidentifiable=True, optimize_backdoor=True)
    values = dict(zip(["control_value", "treatment_value"], question.values, strict=True))
    line = model.estimate_effect(estimand, "backdoor.linear_regression", **values).value
    if "T" not in question.cut:
        return {"regression": line, "weighting": line}
    return {
        "regression": line,
        "weighting": model.estimate_effect(estimand, "backdoor.propensity_score_weighting").value,
    }


def summary(results: pd.DataFrame) -> Iterator[str]:
    estimators = [name for name in ("estimate", "regression", "weighting") if name in results]
    yield " | ".join(["Design", "Questions", "Truth held", "Not settled", *(f"Error: {name}" for name in estimators)])
    groups = [*results.groupby("design", sort=False), *results.groupby("form")]
    groups += [("settled", results[results.settled]), ("learned", results[results.told != "graph"]), ("all", results)]
    for name, group in groups:
        held = (group.low <= group.truth) & (group.truth <= group.high)
        errors = [np.sqrt((((group[each] - group.truth) / group.unit) ** 2).mean()) for each in estimators]
        counts = [len(group), held.sum(), (~group.settled).sum()]
        yield " | ".join([name, *map(str, counts), *(f"{error:.3f}" for error in errors)])
    yield f"{results.seconds.median():.1f} processor seconds at the median, {results.seconds.sum():.0f} in all"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--designs", nargs="+", default=list(DESIGNS), choices=DESIGNS, metavar="NAME")
    parser.add_argument("--seeds", type=int, nargs="+", default=range(5), help="a question for each, design and form")
    parser.add_argument("--rows", type=int, default=1000)
    parser.add_argument("--peer-python", help="an interpreter that has DoWhy")
    parser.add_argument("--out", help="a CSV file for every question's figures")
    parser.add_argument("--as-peer", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    keys = [(design, form, seed) for seed in arguments.seeds for design in arguments.designs for form in FORMS]
    if arguments.as_peer:
        print(json.dumps([dowhy(Question(*key), arguments.rows) for key in keys]))
        return
    records = []
    for design, form, seed in keys:
        question = Question(design, form, seed)
        truth, unit = question.truth()
        known = {"design": design, "form": form, "seed": seed, "told": question.design.told}
        records.append(known | {"truth": truth, "unit": unit} | ours(question, arguments.rows))
        print(json.dumps(records[-1]), file=sys.stderr, flush=True)
    results = pd.DataFrame(records)
    if arguments.peer_python:
        peer = subprocess.run([arguments.peer_python, *sys.argv, "--as-peer"], stdout=subprocess.PIPE, check=True)
        results = results.join(pd.DataFrame(json.loads(peer.stdout)))
    if arguments.out:
        results.to_csv(arguments.out, index=False)
    print("\n".join(summary(results)))


if __name__ == "__main__":
    main()
