"""An evaluation as one HTML file that needs nothing else."""

import base64
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from html import escape
from importlib.resources import files

from leafset.errors import ImageError
from leafset.evaluation import charts
from leafset.evaluation.cases import Case, new_cases, whole_plants
from leafset.evaluation.metrics import Evaluation, by_leaf_count, by_level, summarise
from leafset.evaluation.summary import (
    ACCEPTANCE_HEADINGS,
    HEADINGS,
    acceptance_rows,
    calibration_warning,
    cells,
    rate,
    remarks,
    title,
    unknown_remarks,
)
from leafset.evaluation.trials import Trial, as_seen_by, run_trials
from leafset.imaging.decode import decode_image, thumbnail
from leafset.model.model import Model
from leafset.options import METHODS, Options
from leafset.results.result import Result
from leafset.wording import counted, listed, percent

_MISSES_SHOWN = 12
_FAILURES_SHOWN = 50
_PICTURE_SIDE = 320


def render_report(model: Model, leaves: Sequence[Case], evaluation: Evaluation, data: str) -> str:
    """The leaves' files must still be open, for the pictures of the worst misses."""
    leaves = [as_seen_by(model, case) for case in new_cases(leaves)]
    known = [case for case in leaves if case.known]
    items = whole_plants(known) if evaluation.per_plant else known
    trials = run_trials(model, items, evaluation.options)
    body = [f"<h1>Evaluation on {escape(data)}</h1>", *_overview(model, evaluation)]
    body += _decisions(evaluation)
    body += _unknown_species(evaluation)
    if any(trial.result for trial in trials):
        body += _coverage(
            model, whole_plants(leaves) if evaluation.per_plant else leaves, evaluation.options
        )
        body += _sizes(model, known, trials, evaluation)
        body += _misses(model, trials)
        body += _species(model, trials, evaluation)
    body += _look_alikes(model)
    body += _failures(evaluation)
    style = files("leafset.evaluation").joinpath("report.css").read_text("utf-8")
    return (
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>Leafset evaluation on {escape(data)}</title>\n<style>{style}</style>\n"
        "<main>\n" + "\n".join(body) + "\n</main>\n</html>\n"
    )


def _overview(model: Model, evaluation: Evaluation) -> Iterator[str]:
    yield _paragraph(f"{title(evaluation)}. {model.description}", "note")
    yield _figures(evaluation)
    overall = evaluation.overall
    if overall.mean_size is not None:
        yield (
            f"<p>Asked for {percent(evaluation.confidence)}, the sets held the true species for "
            f"<b>{rate(overall.coverage)}</b> of the {evaluation.item_nouns[1]} (the coverage), "
            f"with <b>{overall.mean_size:.1f} species</b> in a set on average. The first species "
            f"was right for <b>{rate(overall.top1)}</b> (top-1).</p>"
        )
    if warning := calibration_warning(evaluation):
        yield _paragraph(warning, "warning")
    yield from (_paragraph(notice.message, "warning") for notice in evaluation.warnings)
    views = {"all": overall, **{f"view: {v}": m for v, m in evaluation.by_view.items()}}
    rows = ([view, *cells(metrics)] for view, metrics in views.items())
    yield _table("views", ["", evaluation.item_nouns[1], *HEADINGS], rows)
    yield _paragraph(" ".join(remarks(evaluation)), "note")


def _figures(evaluation: Evaluation) -> str:
    """The main figures as tiles, which wrap on a phone where a table would scroll."""
    overall = evaluation.overall
    _, top1, coverage, _, size, _ = cells(overall)
    figures = {"coverage": coverage, "species in a set": size, "first species right": top1}
    if evaluation.acceptance:
        figures["open coverage"] = rate(overall.open_coverage)
        figures["accepted"] = rate(overall.accept_rate)
        figures["wrong among those"] = rate(overall.accept_error)
    tiles = (f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in figures.items())
    return f'<dl class="figures">{"".join(tiles)}</dl>'


def _decisions(evaluation: Evaluation) -> Iterator[str]:
    yield "<h2>Which answers can be accepted?</h2>"
    yield _paragraph(" ".join(unknown_remarks(evaluation)))
    if evaluation.acceptance:
        yield '<div class="charts">'
        yield _chart(
            charts.acceptance_chart(evaluation.acceptance),
            "The share of answers that is accepted against the error among them. Each point is "
            "labelled with the error that was allowed.",
        )
        yield _table("acceptance", ACCEPTANCE_HEADINGS, acceptance_rows(evaluation))
        yield "</div>"


def _unknown_species(evaluation: Evaluation) -> Iterator[str]:
    if evaluation.unknown_species:
        yield "<h2>Species that the model does not know</h2>"
        headings = ["species", evaluation.item_nouns[1], '"another species" in the set', "accepted"]
        rows = (
            [
                each.name,
                f"{each.n:,}",
                rate(each.other_species_rate),
                f"{each.accepted:,}",
                each.taken_for or "",
            ]
            for each in evaluation.unknown_species
        )
        yield _table("species", [*headings, "most often taken for"], rows)


def _coverage(model: Model, items: Sequence[Case], options: Options) -> Iterator[str]:
    curves = {method: by_level(model, items, options.changed(method=method)) for method in METHODS}
    yield '<h2>Is the level kept?</h2>\n<div class="charts">'
    yield _chart(
        charts.coverage_chart(curves),
        "Coverage of all species, known or not, against the level, which is kept on or above the "
        "dashed line. A set is never empty, so coverage stays high for low levels. "
        "Bands are 95% intervals, from resampling plants.",
    )
    yield _chart(
        charts.size_by_level_chart(curves),
        "Set size against the level. A ranked set is the shortest; "
        "a tree set is one group of look-alikes.",
    )
    yield "</div>"


def _sizes(
    model: Model, leaves: Sequence[Case], trials: Sequence[Trial], evaluation: Evaluation
) -> Iterator[str]:
    level, method = evaluation.confidence, evaluation.method
    sizes = [len(trial.result.confidence_set) for trial in trials if trial.result]
    yield '<h2>How long are the sets?</h2>\n<div class="charts">'
    yield _chart(
        charts.sizes_chart(sizes, method),
        f"Set sizes at the {percent(level)} level. "
        f"{sizes.count(1):,} of the {len(sizes):,} sets hold a single species.",
    )
    if curve := by_leaf_count(model, whole_plants(leaves), evaluation.options):
        yield _chart(
            charts.size_by_leaves_chart(curve, method),
            f"Set size against the number of leaves, for the {counted(curve[1].plants, 'plant')} "
            f"with at least {len(curve)}. Each point is labelled with its coverage.",
        )
    else:
        yield _paragraph("No plant has several leaves, so their fusion is not measured.", "note")
    yield "</div>"


def _misses(model: Model, trials: Sequence[Trial]) -> Iterator[str]:
    worst: dict[str | int, tuple[Trial, Result]] = {}
    for trial in sorted(trials, key=lambda trial: trial.truth_probability):
        if trial.result and not trial.covered:
            worst.setdefault(trial.case.plant, (trial, trial.result))
    yield "<h2>The worst misses</h2>"
    if not worst:
        yield _paragraph("Every set held the true species.")
        return
    pairing = " Beside it is a picture of the model's first choice." if model.pictures else ""
    yield _paragraph(
        f"Sets without the labelled species, least probable label first, one per plant.{pairing} "
        "Some may be wrong labels.",
        "note",
    )
    yield '<div class="misses">'
    for trial, result in list(worst.values())[:_MISSES_SHOWN]:
        yield _miss(model, trial, result)
    yield "</div>"


def _miss(model: Model, trial: Trial, result: Result) -> str:
    case, first = trial.case, result.species[0]
    pictures = [_image(picture, "jpeg", "The missed image") for picture in _picture(case)]
    pictures += [_image(picture, "jpeg", first) for picture in model.pictures.get(first, ())[:1]]
    source = next(iter(model.picture_credits.get(first, ())), None)
    credit = (
        f"<br>Right: {escape(', '.join(filter(None, [source.credit, source.licence])))}"
        if source
        else ""
    )
    belief = "under 0.1%" if trial.truth_probability < 0.001 else rate(trial.truth_probability)
    return (
        f'<figure><div class="pair">{"".join(pictures)}</div><figcaption>'
        f"Label: <i>{escape(case.species)}</i> ({belief})<br>"
        f"Set: <i>{escape(listed(result.species, 3))}</i>"
        f"{' (unfamiliar)' if result.unfamiliar else ''}<br>"
        f"{escape(listed([leaf.path for leaf in case.leaves], 1))}{credit}</figcaption></figure>"
    )


def _picture(case: Case) -> list[bytes]:
    """The first of the case's leaves that can be shown, if any can."""
    for leaf in case.leaves:
        try:
            return [thumbnail(decode_image(leaf.read()), _PICTURE_SIDE)]
        except ImageError:
            continue
    return []


def _species(model: Model, trials: Sequence[Trial], evaluation: Evaluation) -> Iterator[str]:
    groups: dict[str, list[Trial]] = {}
    for trial in trials:
        groups.setdefault(trial.case.species, []).append(trial)
    trained = {species.name: species.plants for species in model.species}
    metrics = {name: summarise(group) for name, group in groups.items()}
    rows = []
    for name in sorted(groups, key=lambda name: (metrics[name].coverage, metrics[name].top1, name)):
        count, top1, coverage, _, size, _ = cells(metrics[name])
        mistakes = Counter(t.result.species[0] for t in groups[name] if t.result and not t.first)
        commonest = "".join(mistake for mistake, _ in mistakes.most_common(1))
        rows.append([name, str(trained[name]), count, top1, coverage, size, commonest])
    yield "<h2>By species</h2>"
    yield _paragraph(
        "Lowest coverage first. The level holds on average over plants, not for each species, "
        "and is not promised for a species with one training plant.",
        "note",
    )
    headings = [
        "training plants",
        f"{evaluation.item_nouns[1]} tested",
        "top-1",
        "coverage",
        "set size",
    ]
    yield _table("species", ["species", *headings, "most often taken for"], rows)


def _look_alikes(model: Model) -> Iterator[str]:
    yield "<h2>Look-alikes</h2>"
    yield _paragraph(
        "The nearer to their names two species join, the more alike their leaves look to the "
        "model. This is no phylogeny. A tree set is one of these branches.",
        "note",
    )
    dendrogram = _image(charts.dendrogram_chart(model), "svg+xml", "Dendrogram of the species")
    yield f'<div class="scroll" tabindex="0">{dendrogram}</div>'


def _failures(evaluation: Evaluation) -> Iterator[str]:
    if failures := evaluation.failures:
        yield f"<h2>{counted(len(failures), 'image')} failed</h2>\n<ul>"
        yield from (f"<li>{escape(failure.message)}</li>" for failure in failures[:_FAILURES_SHOWN])
        if len(failures) > _FAILURES_SHOWN:
            yield f"<li>and {len(failures) - _FAILURES_SHOWN:,} more</li>"
        yield "</ul>"


def _paragraph(text: str, kind: str = "") -> str:
    return f'<p class="{kind}">{escape(text)}</p>'


def _image(data: bytes, subtype: str, description: str) -> str:
    source = f"data:image/{subtype};base64,{base64.b64encode(data).decode()}"
    return f'<img src="{source}" alt="{escape(description)}">'


def _chart(svg: bytes, caption: str) -> str:
    image = _image(svg, "svg+xml", "A chart, described in its caption")
    return f"<figure>{image}<figcaption>{escape(caption)}</figcaption></figure>"


def _table(kind: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    head = "".join(f"<th>{escape(text)}</th>" if text else "<td></td>" for text in headings)
    body = "".join(
        f"<tr><th>{escape(name)}</th>{''.join(f'<td>{escape(cell)}</td>' for cell in rest)}</tr>\n"
        for name, *rest in rows
    )
    return (
        f'<div class="scroll" tabindex="0"><table class="{kind}"><thead><tr>{head}</tr></thead>\n'
        f"<tbody>{body}</tbody></table></div>"
    )
