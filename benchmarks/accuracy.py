"""Hidden causes found and invented, wrong edges, and how far the probabilities of arcs can be trusted.

python -m benchmarks.accuracy small medium forms --seeds 1
"""

import argparse

import numpy as np
import pandas as pd

from benchmarks import cases, measures, timing

BANDS = {"link": [0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99, np.inf], "direction": [0.5, 0.6, 0.7, 0.8, 0.9, 0.99, np.inf]}
TOTALS = dict.fromkeys(["hidden", "found", "invented"], "sum")
MEANS = dict.fromkeys(["edits", "missing", "extra", "kl", "nits", "seconds"], "mean")
LINE = (
    "{case:<20} {seed:>4} {hidden:>6} {found:>5} {invented:>8} {edits:>5} {missing:>7} {extra:>5} {kl:>7} {seconds:>7}"
)


def calibration(claims: pd.DataFrame, kind: str) -> pd.DataFrame:
    """For each band of stated probability: how many claims, their mean probability, and the share that is true."""
    own = claims[claims.kind == kind]
    bands = own.groupby(pd.cut(own.stated, BANDS[kind], right=False).rename(f"{kind}s"), observed=False)
    return bands.agg(claims=("true", "size"), stated=("stated", "mean"), true=("true", "mean"))


def report(which: list[str], arguments: argparse.Namespace) -> None:
    options = {name: getattr(arguments, name) for name in ("merge", "effort", "latents")}
    runs, claims = [], []
    print(f"\n{' '.join(which)}\n" + LINE.format_map({name: name for name in ("case", "seed", *TOTALS, *MEANS)}))
    for name, seed, case in cases.draw_all(which, arguments.seeds, arguments.rows):
        result, seconds = timing.timed_learning(cases.blanked(case, arguments.missing, seed).rows, **options)
        verdict = measures.verdict(case, result.graph)
        kl = measures.divergence(case, result) if arguments.kl else np.nan
        runs.append(verdict.figures() | {"kl": kl, "nits": result.message_length, "seconds": seconds})
        claims += measures.claims(case, result, verdict.true_names)
        shown = {"case": name, "seed": seed, "kl": "" if np.isnan(kl) else f"{kl:.4f}", "seconds": f"{seconds:.2f}"}
        print(LINE.format_map(runs[-1] | shown), flush=True)

    table = pd.DataFrame(runs)
    kinds = table.groupby(np.where(table.hidden, "with hidden variables", "without"))
    print("\nTotals of latents, and means of the rest")
    print(kinds.agg(TOTALS | MEANS).assign(runs=kinds.size()).round(4).to_string(na_rep=""))
    plain = table[table.hidden == 0]
    print(f"{plain.invented.gt(0).sum()} of the {len(plain)} runs without hidden variables gave a latent")
    print(f"{table.seconds.sum():.1f} processor seconds in all")
    stated = pd.DataFrame(claims, columns=["kind", "stated", "true"]).astype({"stated": float, "true": float})
    for kind in BANDS:
        print("\n" + calibration(stated, kind).round(3).to_string(na_rep=""))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    cases.add_arguments(parser)
    parser.add_argument("--missing", type=float, default=0, help="the share of cells to blank at random")
    parser.add_argument("--merge", default="release")
    parser.add_argument("--effort", type=float, default=1)
    parser.add_argument("--no-latents", dest="latents", action="store_false")
    parser.add_argument("--no-kl", dest="kl", action="store_false", help="save the time that the divergence takes")
    arguments = parser.parse_args()
    timing.warm_up()
    for which in cases.groups(arguments.which):
        report(which, arguments)


if __name__ == "__main__":
    main()
