"""One paper's tables and charts."""

from pathlib import Path
from statistics import mean, stdev

import numpy as np
from matplotlib.figure import Figure

from ..pages import BLUE, GREEN, ORANGE, fill, markdown_table, tidy
from ..runs import NAMES
from .claims import Variants, values, verdict
from .studies import ATTENTION, HIGHWAY, HIGHWAY_STUDY, OLD_GATE, PLAIN, Study

Results = dict[str, Variants]


def write_report(study: Study, results: Results, docs: Path) -> None:
    claims = (
        [claim.text, *(verdict(claim, variants) for variants in results.values())]
        for claim in study.claims
    )
    parts = [scores(study, results), markdown_table(["Claim", *map(NAMES.get, results)], claims)]
    charts = {"times": times(results)}
    if study is HIGHWAY_STUDY:
        charts["curves"] = curves(results)
    for name, chart in charts.items():
        chart.savefig(docs / f"{study.preset}-{name}.png", dpi=110)
        parts.append(f"![Training {name}, as means of the seeds]({study.preset}-{name}.png)\n")
    fill(docs / "papers.md", {study.preset: "\n".join(parts)})


def scores(study: Study, results: Results) -> str:
    def cells(corpus: str, variant: str) -> list[str]:
        f1 = values(results[corpus][variant], "f1")
        return [f"{mean(f1):.2f} ± {stdev(f1):.2f}", str(study.published[corpus].get(variant, ""))]

    header = [title for corpus in results for title in (NAMES[corpus], "Published")]
    rows = (
        [variant, *(cell for corpus in results for cell in cells(corpus, variant))]
        for variant in study.variants
    )
    return markdown_table(["Strict test F1", *header], rows)


def times(results: Results) -> Figure:
    names = [name for name in next(iter(results.values())) if not name.endswith(OLD_GATE)]
    figure = Figure(figsize=(9, 0.3 * len(names) + 0.9), layout="constrained")
    panels = figure.subplots(1, len(results), sharey=True, squeeze=False)[0]
    for axes, (corpus, variants) in zip(panels, results.items(), strict=True):
        seconds = [mean(values(variants[name], "seconds")) for name in names]
        axes.bar_label(axes.barh(names, seconds, color=BLUE), fmt="%.0f", padding=3)
        axes.set(title=NAMES[corpus], xlabel="Seconds to train, one core")
        axes.margins(x=0.1)
        tidy(axes)
    panels[0].invert_yaxis()
    return figure


def curves(results: Results) -> Figure:
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    colors = {"BiLSTM": ORANGE, "IDCNN": GREEN, "IDCNN-BiLSTM": BLUE}
    styles = {PLAIN: ":", ATTENTION: "--", HIGHWAY: "-"}
    for axes, (corpus, variants) in zip(figure.subplots(1, 2), results.items(), strict=True):
        epochs = HIGHWAY_STUDY.budgets[corpus]["settings.epochs"]
        for below, color in colors.items():
            for above, style in styles.items():
                runs = variants[below + above]
                f1 = 100 * np.mean([run["dev_curve"] for run in runs], axis=0)
                at = np.linspace(0, epochs, len(f1) + 1)[1:]
                axes.plot(at, f1, style, color=color, label=below + above, linewidth=1.3)
        axes.set(title=NAMES[corpus], xlabel="Epochs", ylabel="Dev F1")
        axes.set_xticks(range(0, epochs + 1, 4))
        tidy(axes)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure
