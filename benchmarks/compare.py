"""Runs Burble beside markovify and cobe on one corpus, and prints the ratios."""

import argparse
import json
import statistics
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import BURBLE, process, worker
from benchmarks.ours import trained

ROOM = "--room", "test:lounge"
RUNS = 3  # of each whole process but cobe's training; the median counts


def median_of(measure):
    runs = [measure(number) for number in range(RUNS)]
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]}


def measure_peers(corpus, prompts, scratch):
    model, brain = scratch / "markovify.json", scratch / "cobe.db"
    built = worker("peers", "markovify_train", corpus, model)
    markovify = worker("peers", "markovify_serve", model, 300) | {
        "peak": built["peak"],
        "rebuild": built["rebuild"],
        "save": model.stat().st_size / 1e6,
    }
    reopened = median_of(lambda _: worker("peers", "markovify_serve", model, 0))
    markovify |= {"reopen": reopened["reopen"], "first": reopened["process"]}
    cobe = {
        "train": worker("peers", "cobe_train", corpus, brain)["process"],
        "database": brain.stat().st_size / 1e6,
    }
    cobe |= median_of(lambda _: {"first": worker("peers", "cobe_first", brain)["process"]})
    cobe |= worker("peers", "cobe_reply", brain, prompts, 20)
    return markovify, cobe | worker("peers", "cobe_live", corpus, scratch / "live.db")


def measure_burble(corpus, prompts, new_installation):
    def train(_):
        installations.append(new_installation())
        seconds, peak = trained(corpus, installations[-1])
        with TemporaryDirectory() as folder:  # in turns, since the machine's speed drifts
            peer = worker("peers", "markovify_train", corpus, Path(folder, "model.json"))
        return {"train": seconds, "peak": peak, "markovify's train": peer["process"]}

    def ours(name, *arguments, on=0):
        result = worker("ours", name, *arguments, environment=installations[on])
        return {key: value for key, value in result.items() if key not in ("process", "peak")}

    installations = []
    result = median_of(train) | ours("size") | median_of(lambda _: ours("reopen"))
    result |= median_of(
        lambda _: {"first": process(*BURBLE, "speak", *ROOM, environment=installations[0])[0]}
    )
    with TemporaryDirectory() as folder:
        process(
            *BURBLE, "save", save := Path(folder, "save.gz"), *ROOM, environment=installations[0]
        )
        result["save"] = save.stat().st_size / 1e6
    return (
        result
        | ours("library", corpus)
        | ours("serve", prompts)
        | ours("forget", corpus, on=1)
        | ours("live", corpus, on=2)
    )


def table(burble, markovify, cobe):
    """Work, unit, Burble's figure, the peer, and its figure."""
    peers = {"markovify": markovify | {"train": burble["markovify's train"]}, "cobe": cobe}
    scale = {"s": 1, "ms": 1e3, "µs": 1e6, "MB": 1}
    for work, unit, ours, peer, theirs in [
        ("Train, whole process", "s", "train", "markovify", "train"),
        ("Train, whole process", "s", "train", "cobe", "train"),
        ("Reopen and speak", "ms", "reopen", "markovify", "reopen"),
        ("Reopen and speak, whole process", "s", "first", "markovify", "first"),
        ("A checked sentence, library", "µs", "sentence", "markovify", "sentence"),
        ("A checked sentence, by /speak and recorded", "ms", "speak", "markovify", "sentence"),
        ("A reply in chat", "ms", "reply", "cobe", "reply"),
        ("A reply, 99th percentile", "ms", "reply_p99", "cobe", "reply_p99"),
        ("A reply, learning the prompt first", "ms", "learn_and_reply", "cobe", "reply"),
        ("Live learning, each message", "µs", "live", "cobe", "live"),
        ("Forget one message", "ms", "one", "markovify", "rebuild"),
        ("Forget the busiest author", "ms", "author", "markovify", "rebuild"),
        ("Memory growth while serving", "MB", "growth", "markovify", "growth"),
        ("Peak memory while training", "MB", "peak", "markovify", "peak"),
        ("Database", "MB", "database", "cobe", "database"),
        ("Save file", "MB", "save", "markovify", "save"),
        (
            "A checked sentence, against an unchecked one",
            "µs",
            "sentence",
            "markovify",
            "unchecked",
        ),
        ("Reopen and speak, whole process", "s", "first", "cobe", "first"),
        ("Learning one message, with nothing else to do", "ms", "alone", "cobe", "live"),
        ("Memory growth while serving", "MB", "growth", "cobe", "growth"),
    ]:
        yield work, unit, burble[ours] * scale[unit], peer, peers[peer][theirs] * scale[unit]


def show(title, rows):
    print(f"\n{title}\n\n| Work | Burble | Peer | Times better |\n|---|--:|--:|--:|")
    for work, unit, ours, peer, theirs in rows:
        figures = f"{figure(ours)} {unit} | {peer} {figure(theirs)} {unit}"
        print(f"| {work} | {figures} | {figure(theirs / ours)} |")


def figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def chart(rows, path):
    from matplotlib.figure import Figure

    rows = rows[::-1]
    labels, ratios = (
        [f"{row[0]}, against {row[3]}" for row in rows],
        [row[4] / row[2] for row in rows],
    )
    drawing = Figure((9.5, 6), layout="constrained")
    axes = drawing.subplots()
    colours = ["#4c8fb5" if ratio >= 1 else "#c8804a" for ratio in ratios]
    bars = axes.barh(labels, ratios, color=colours)
    axes.bar_label(bars, [f"{figure(ratio)}×" for ratio in ratios], padding=3)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(
        xscale="log",
        xlim=(min(ratios) / 2, 3 * max(ratios)),
        xlabel="times faster or smaller than the peer",
    )
    axes.spines[["top", "right"]].set_visible(False)
    drawing.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", help="JSON Lines with id, author and text")
    parser.add_argument("prompts", help="JSON Lines with prompt")
    parser.add_argument("--postgresql", action="store_true", help="also run on a throwaway server")
    parser.add_argument("--chart", metavar="PNG")
    parser.add_argument(
        "--peers", type=Path, metavar="JSON", help="while tuning: keep the peers' figures here"
    )
    options = parser.parse_args()
    with ExitStack() as stack:

        def on_sqlite():
            return {
                "BURBLE_DATA_DIR": stack.enter_context(TemporaryDirectory()),
                "BURBLE_DATABASE_URL": "",
            }

        if options.peers and options.peers.exists():
            peers = json.loads(options.peers.read_text())
        else:
            peers = measure_peers(
                options.corpus, options.prompts, Path(stack.enter_context(TemporaryDirectory()))
            )
        if options.peers:
            options.peers.write_text(json.dumps(peers))
        rows = list(table(measure_burble(options.corpus, options.prompts, on_sqlite), *peers))
        show("SQLite", rows)
        if options.chart:
            chart(rows, options.chart)
        if options.postgresql:
            sys.path.append(str(Path(__file__).parents[1] / "tests"))
            from support.postgres import Postgres

            server = stack.enter_context(Postgres(durable=True))
            ours = measure_burble(
                options.corpus,
                options.prompts,
                lambda: on_sqlite() | {"BURBLE_DATABASE_URL": server.new_database()},
            )
            show("PostgreSQL", table(ours, *peers))


if __name__ == "__main__":
    main()
