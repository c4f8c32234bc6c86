"""Runs Burble beside markovify and cobe on one corpus, and prints the ratios."""

import argparse
import json
import statistics
import sys
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import BURBLE, process, worker

ROOM = "--room", "test:lounge"
RUNS = 3  # of each whole process but cobe's training; the median counts


def median_of(measure):
    runs = [measure(number) for number in range(RUNS)]
    return {name: statistics.median(run[name] for run in runs) for name in runs[0]}


def measure_peers(corpus, prompts, scratch):
    model, brain = scratch / "markovify.json", scratch / "cobe.db"
    trained = median_of(lambda _: worker("peers", "markovify_train", corpus, model))
    markovify = worker("peers", "markovify_serve", model, 300) | {
        "train": trained["process"],
        "peak": trained["peak"],
        "rebuild": trained["rebuild"],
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
        seconds, peak, _ = process(*BURBLE, "train", corpus, *ROOM, environment=installations[-1])
        return {"train": seconds, "peak": peak}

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
    """Work, unit, Burble's figure, the peer, its figure, and the ratio to reach."""
    peers = {"markovify": markovify, "cobe": cobe}
    scale = {"s": 1, "ms": 1e3, "µs": 1e6, "MB": 1}
    for work, unit, ours, peer, theirs, goal in [
        ("Train, whole process", "s", "train", "markovify", "train", 2),
        ("Train, whole process", "s", "train", "cobe", "train", 25),
        ("Reopen and speak", "ms", "reopen", "markovify", "reopen", 10),
        ("Reopen and speak, whole process", "s", "first", "markovify", "first", 3),
        ("A checked sentence, library", "µs", "sentence", "markovify", "sentence", 50),
        (
            "A checked sentence, by /speak and recorded",
            "ms",
            "speak",
            "markovify",
            "sentence",
            None,
        ),
        ("A reply in chat", "ms", "reply", "cobe", "reply", 50),
        ("A reply, 99th percentile", "ms", "reply_p99", "cobe", "reply_p99", None),
        ("A reply, learning the prompt first", "ms", "learn_and_reply", "cobe", "reply", None),
        ("Live learning, each message", "µs", "live", "cobe", "live", 5),
        ("Forget one message", "ms", "one", "markovify", "rebuild", 50),
        ("Forget the busiest author", "ms", "author", "markovify", "rebuild", 5),
        ("Memory growth while serving", "MB", "growth", "markovify", "growth", 4),
        ("Peak memory while training", "MB", "peak", "markovify", "peak", 2),
        ("Database", "MB", "database", "cobe", "database", 3),
        ("Save file", "MB", "save", "markovify", "save", 7),
        (
            "A checked sentence, against an unchecked one",
            "µs",
            "sentence",
            "markovify",
            "unchecked",
            None,
        ),
        ("Reopen and speak, whole process", "s", "first", "cobe", "first", None),
        ("Learning one message, with nothing else to do", "ms", "alone", "cobe", "live", None),
        ("Memory growth while serving", "MB", "growth", "cobe", "growth", None),
    ]:
        yield work, unit, burble[ours] * scale[unit], peer, peers[peer][theirs] * scale[unit], goal


def show(title, rows):
    print(f"\n{title}\n\n| Work | Burble | Peer | Times better | Goal |\n|---|--:|--:|--:|--:|")
    for work, unit, ours, peer, theirs, goal in rows:
        verdict = "" if goal is None else f"{goal}" + " **missed**" * (theirs / ours < goal)
        figures = f"{figure(ours)} {unit} | {peer} {figure(theirs)} {unit}"
        print(f"| {work} | {figures} | {figure(theirs / ours)} | {verdict} |")


def figure(number):
    return f"{number:,.0f}" if number >= 100 else f"{number:.3g}"


def chart(rows, path):
    from matplotlib.figure import Figure

    rows = [row for row in reversed(rows) if row[-1]]
    labels, ratios = (
        [f"{row[0]}, against {row[3]}" for row in rows],
        [row[4] / row[2] for row in rows],
    )
    drawing = Figure((8.5, 4.6), layout="constrained")
    axes = drawing.subplots()
    axes.bar_label(axes.barh(labels, ratios, color="#4c8fb5"), fmt="%.1f×", padding=3)
    axes.scatter([row[-1] for row in rows], labels, marker="|", color="black", s=160, label="goal")
    axes.set(
        xscale="log", xlim=(1, 2 * max(ratios)), xlabel="times faster or smaller than the peer"
    )
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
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
