"""The ratios to the peers, as a picture."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

LABELS = {
    "single": "256 callers, one call a step",
    "connections": "64 separate connections",
    "batch": "Tasks in bulk",
    "idle": "From submit to start",
    "serial": "One hop of a chain",
    "command_line": "One-shot command, to Backlog.md",
}
AHEAD, BEHIND = "#2f7d5b", "#b5533c"
TICKS = (0.25, 0.5, 1, 2, 4)


def draw(leads: dict[str, float], file: Path) -> None:
    figure = Figure(figsize=(7.5, 1 + 0.4 * len(leads)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh(
        [LABELS[part] for part in leads],
        [lead - 1 for lead in leads.values()],
        left=1,
        height=0.6,
        color=[AHEAD if lead >= 1 else BEHIND for lead in leads.values()],
    )
    axes.bar_label(bars, [f"{lead:.2f}x" for lead in leads.values()], padding=4)
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick:g}x" for tick in TICKS])
    axes.set_xlim(min(*TICKS, *leads.values()) / 1.3, max(*TICKS, *leads.values()) * 1.3)
    axes.set_xlabel("Speed as a multiple of PgQueuer's")
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.minorticks_off()
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.tick_params(left=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "taskloom"}):
        figure.savefig(file, metadata={"Date": None} if file.suffix == ".svg" else None)
