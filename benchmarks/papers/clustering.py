"""Tables 1 and 6, and appendix M, of *Random Feature Mean-Shift*."""

import numpy as np
from common import PAPER, Data, duration, markdown, timed
from paper import PLANAR
from sklearn import metrics

from modeseek import DensitySketch, MeanShift, MeanShiftPP, RandomFeatureMeanShift

SCORES = {
    "NMI": metrics.normalized_mutual_info_score,
    "AMI": metrics.adjusted_mutual_info_score,
    "ARS": metrics.adjusted_rand_score,
    "RS": metrics.rand_score,
}
METHODS = ["RFMS", "MS", "GMS", "BMS", "MS++"]
# Table 6 and then Table 1, in the order of PAPER. Scores are in hundredths, and times in seconds.
PUBLISHED = {
    "NMI": [
        "94 96 96 98 98 93 75 67 31.4 33.6 71.1",
        "96 99 100 100 99 95 79 72 33.8 34.3 74.5",
        "97 99 100 100 99 95 78 69",
        "96 97 92 82 90 90 73 69",
        "89 87 84 99 95 84 74 69 33.5 32.6 70.8",
    ],
    "AMI": [
        "93 96 96 98 98 93 75 66",
        "96 99 100 100 99 95 79 72",
        "97 99 100 100 99 94 78 68",
        "96 97 92 82 90 90 73 69",
        "89 86 83 99 95 84 73 68",
    ],
    "ARS": [
        "91 93 92 100 98 91 60 47",
        "95 99 100 100 99 94 71 63",
        "96 99 100 100 99 94 67 51",
        "92 88 66 61 72 74 51 54",
        "71 55 45 100 87 65 57 53",
    ],
    "RS": [
        "99 100 100 100 100 99 94 91",
        "100 100 100 100 100 99 96 95",
        "100 100 100 100 100 99 95 92",
        "99 99 98 81 96 96 91 93",
        "96 96 96 100 98 94 94 94",
    ],
    "Time": [
        "4.44 8.36 12.71 10.63 7.80 7.71 8.03 7.93 9.5 2.8 6.9",
        "16.98 50.31 93.03 68.54 45.21 45.63 45.80 44.96 32.9 0.2 4.5",
        "30.24 88.36 175.98 136.82 75.12 75.42 76.82 79.19",
        "17.28 47.16 84.12 68.34 42.9 43.21 43.56 43.37",
        "1.48 2.70 4.17 4.10 2.54 2.63 2.61 2.61 27.7 8.6 499.8",
    ],
}
ABLATIONS = {
    ("D", "n_components"): {50: 64, 100: 67, 200: 68, 300: 69, 500: 69},
    ("T", "max_iter"): {10: 0, 50: 35, 100: 70, 150: 70, 200: 71},
    ("h", "bandwidth"): {0.05: 50, 0.1: 62, 0.2: 67, 0.4: 10, 0.8: 0},
    ("η", "learning_rate"): {0.00075: 49, 0.0015: 54, 0.003: 69, 0.006: 71, 0.1: 28},
    ("μ", "smoothing"): {5e-6: 69, 5e-5: 70, 5e-4: 70, 5e-3: 64, 1: 5},
}
SAMPLERS = {
    (50, "monte-carlo"): "83 86 85 98 92 86 67 65",
    (50, "halton"): "85 86 86 98 94 87 71 66",
    (100, "monte-carlo"): "87 87 89 98 96 89 70 64",
    (100, "halton"): "89 89 90 98 96 91 74 68",
    (200, "monte-carlo"): "89 91 92 98 97 91 74 63",
    (200, "halton"): "92 93 94 98 98 93 74 68",
    (300, "monte-carlo"): "92 94 95 98 98 92 75 68",
    (300, "halton"): "95 97 96 98 98 93 76 69",
}


def rfms(name: str, seeds: int = 5, **changes) -> list:
    settings = {**PAPER[name].rfms_settings(), "n_jobs": 1, **changes}
    return [RandomFeatureMeanShift(**settings, random_state=seed) for seed in range(seeds)]


def nmis(data: Data, name: str, **changes) -> list[float]:
    x, truth = data.scaled(name)
    return [100 * SCORES["NMI"](truth, model.fit_predict(x)) for model in rfms(name, **changes)]


def mean_nmi(data: Data, name: str, **changes) -> float:
    return np.mean(nmis(data, name, **changes))


def measure(data: Data, name: str) -> list[dict]:
    (x, truth), entry, capped = data.scaled(name), PAPER[name], {"max_iter": 100, "n_jobs": 1}
    h, results = entry.bandwidth, []
    for models in (
        rfms(name),
        [MeanShift(h, n_jobs=1)],
        [MeanShift(h, step_size=entry.learning_rate / h**2, **capped)],
        [MeanShift(h, blurring=True, **capped)],
        [MeanShiftPP(entry.grid, **capped)],
    ):
        models[0].fit(x)
        runs = [timed(lambda model=model: model.fit_predict(x), 0) for model in models]
        scores = {
            k: 100 * np.mean([f(truth, labels) for _, labels in runs]) for k, f in SCORES.items()
        }
        results.append({**scores, "Time": np.mean([seconds for seconds, _ in runs])})
    return results


def tables(data: Data) -> str:
    results, text = {name: measure(data, name) for name in PAPER}, []
    published = {
        k: [dict(zip(PAPER, row.split(), strict=False)) for row in rows]
        for k, rows in PUBLISHED.items()
    }

    def cell(score: str, name: str, m: int) -> str:
        ours, theirs = results[name][m][score], published[score][m].get(name)
        ours, unit = (duration(ours), " s") if score == "Time" else (f"{ours:.1f}", "")
        return f"{ours} ({theirs}{unit})" if theirs else ours

    for m, method in enumerate(METHODS):
        gaps = {
            name: results[name][m]["NMI"] - float(nmi) for name, nmi in published["NMI"][m].items()
        }
        short = ", ".join(f"{name} ({gap:.1f})" for name, gap in gaps.items() if gap < -2)
        verdict = f"does not reproduce on {short}" if short else "reproduces on every table"
        text.append(f"- **{method}** {verdict}.")
    ratios = [row[0]["Time"] / row[1]["Time"] for row in results.values()]
    text.append(f"- **RFMS takes {min(ratios):.1f} to {max(ratios):.0f} times as long as our MS.**")
    for score in PUBLISHED:
        rows = ([name, *(cell(score, name, m) for m in range(len(METHODS)))] for name in PAPER)
        text += ["", *markdown([score, *METHODS], rows)]
    return "\n".join(text)


def uci(data: Data) -> str:
    def row(name: str, count: int) -> list:
        runs = (nmis(data, name, seeds=20, n_components=count, safeguard=s) for s in (True, False))
        cells = (f"{np.mean(scores):.1f} ± {np.std(scores):.1f}" for scores in runs)
        return [name, count, f"{100 * PAPER[name].rfms:.1f}", *cells]

    cases = [(name, count) for name in ("wallrobot", "userknowledge") for count in (500, 2000)]
    cases += [("wireless", 750), ("wireless", 3000)]
    header = ["Table", "D", "Paper's NMI", "With the safeguards", "Without"]
    return "\n".join(markdown(header, (row(*case) for case in cases)))


def unbalance(data: Data) -> str:
    x, truth = data.scaled("unbalance")

    def cell(h: float, blurring: bool) -> str:
        labels = MeanShift(h, blurring=blurring).fit_predict(x)
        return f"{100 * SCORES['NMI'](truth, labels):.1f} ({labels.max() + 1} clusters)"

    rows = ([h, cell(h, False), cell(h, True)] for h in (0.5, 0.4, 0.3))
    return "\n".join(markdown(["h", "MS", "BMS"], rows))


def ablations(data: Data) -> str:
    def row(symbol: str, option: str, published: dict) -> list:
        scores = (
            mean_nmi(data, "s4", **{"n_components": 500, "safeguard": False, option: v})
            for v in published
        )
        return [
            symbol,
            *(
                f"{v:g}: **{s:.0f}** ({p})"
                for (v, p), s in zip(published.items(), scores, strict=True)
            ),
        ]

    return "\n".join(
        markdown(["Varied", *[""] * 5], (row(*key, values) for key, values in ABLATIONS.items()))
    )


def samplers(data: Data) -> str:
    scores = {
        (count, sampler): [
            mean_nmi(data, name, n_components=count, sampler=sampler) for name in PLANAR
        ]
        for count, sampler in SAMPLERS
    }
    rows = (
        [*key, *(f"{s:.0f} ({p})" for s, p in zip(scores[key], published.split(), strict=True))]
        for key, published in SAMPLERS.items()
    )
    random, halton = (np.array(list(scores.values())[k::2]) for k in (0, 1))
    verdict = (
        f"Halton frequencies score higher in {(halton > random).sum()} of {halton.size} cases."
    )
    return "\n".join([verdict, "", *markdown(["D", "Sampler", *PLANAR], rows)])


def encodings(data: Data) -> str:
    def row(gradient: str, blurring: bool) -> list[str]:
        x, options = data.scaled("s1")[0][::5], {"gradient": gradient, "blurring": blurring}
        sketch = DensitySketch(0.2).fit(x)
        ends = sketch.climb(sketch.transform(x), seeds=sketch.seeds(x), **options)
        moved = RandomFeatureMeanShift(0.2, **options).fit(x).shifted_points_
        distances = np.linalg.norm(ends - sketch.transform(moved), axis=1)
        return [
            gradient,
            "yes" if blurring else "no",
            f"{np.median(distances):.0e}",
            f"{distances.max():.0e}",
        ]

    cases = [(g, b) for g in ("zeroth-order", "analytic") for b in (False, True)]
    return "\n".join(
        markdown(["Gradient", "Blurring", "Median", "Largest"], (row(*c) for c in cases))
    )
