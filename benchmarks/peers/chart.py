"""The chart of docs/speed.md."""

from matplotlib.figure import Figure

MARKS = {
    "stanmodels embedded": ("o", "black"),
    "stanmodels CmdStan": ("s", "black"),
    "MCMCpack": ("^", "white"),
    "rstanarm": ("v", "white"),
    "brms": ("D", "white"),
    "Bambi": ("P", "white"),
    "plain Stan": ("X", "0.7"),
}


def draw(results, workloads, path):
    figure = Figure((8, 6.4), dpi=130, layout="constrained")
    ax = figure.add_subplot()
    for name, (marker, colour) in MARKS.items():
        own = results[results.contestant == name]
        rows = own.workload.map(workloads.index)
        ax.plot(own.ess_per_second, rows, marker, color="black", markerfacecolor=colour, label=name)
    ax.set_yticks(range(len(workloads)), workloads)
    ax.set(xscale="log", xlabel="Smallest bulk ESS per second, one core, without compilation")
    ax.invert_yaxis()
    ax.grid(axis="y", color="0.85")
    ax.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4, frameon=False)
    figure.savefig(path)
